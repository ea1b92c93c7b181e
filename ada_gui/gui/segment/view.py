"""The Segment page: a bar of steps, the pictures, their masks and the corpus's figures."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider, QStackedWidget, QWidget

from ada_gui.core.dataset import Image
from ada_gui.gui.segment.panes import Panes
from ada_gui.gui.segment.results import ScoresPanel, percent
from ada_gui.gui.segment.session import SegmentSession
from ada_gui.gui.state import State
from ada_gui.gui.widgets.empty import Banner, EmptyState
from ada_gui.gui.widgets.layout import button, card, choice, column, panel, row, splitter
from ada_gui.gui.widgets.text import ElidedLabel, Label, count, tooltip
from ada_gui.gui.widgets.tile import Tile
from ada_gui.gui.widgets.tiles import TileView

DECODERS = {"best": "best", "greedy": "greedy", "argmax": "map"}
"""By the name shown. To people who train detectors, "map" reads as mean average precision."""
DECODERS_TIP = (
    "best: the labels from which no flip raises the surrogate gain, held back if held-out pictures said so.\n"
    "greedy: the paper's flips.\nargmax: each pixel's most probable class."
)


class SegmentView(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._scores = state, object()
        self._photos: dict[object, Image] = {}
        self.session = session = SegmentSession(state, self)
        self.summary = ElidedLabel("", "muted")
        self.buttons = {
            name: button(text, getattr(session, name), tip=tip)
            for name, text, tip in (
                ("open_folder", "Open…", "A VOC folder, or one that holds images and masks."),
                ("train", "Train…", "Learn a model from the open folder's masks."),
                ("open_model", "Open Model…", ""),
                ("save_model", "Save Model…", ""),
                ("segment", "Segment", "Run the model on the open folder."),
                ("export", "Export Masks…", "One index PNG for each picture, after all the decoder's flips."),
            )
        }
        self.banner, self.waiting, self.empty = Banner(), Banner(), EmptyState()
        self.list, self.panes, self.results = TileView(state), Panes(state), ScoresPanel()
        self.decoder = choice(DECODERS.items(), tip=DECODERS_TIP)
        self.decoder.setAccessibleName("Decoder")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Flips")
        self.slider.setToolTip(
            tooltip("From the argmax, at the left, through the decoder's flips over the whole corpus.")
        )
        self.flips = Label("", "muted")
        self.flips.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        controls = row(Label("Decoder", "muted"), self.decoder, (self.slider, 1), self.flips)
        middle = card((self.panes, 1), controls)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.empty)
        self._pages.addWidget(
            splitter("segment", (card(self.list, margin=4), 230), (middle, 740), (self.results, 370))
        )
        self._bar = panel(row((self.summary, 1), *self.buttons.values()))
        self.setLayout(column(self._bar, self.waiting, self.banner, (self._pages, 1), margin=8))

        session.changed.connect(self._refresh)
        state.jobs.changed.connect(self._refresh)
        self.list.current_changed.connect(self._show_picture)
        self.decoder.currentIndexChanged.connect(self._show_decoder)
        self.slider.valueChanged.connect(self._show_point)
        self._refresh()

    def next_decoder(self) -> None:
        self.decoder.setCurrentIndex((self.decoder.currentIndex() + 1) % self.decoder.count())

    def move_slider(self, points: int) -> None:
        self.slider.setValue(self.slider.value() + points)

    def _refresh(self) -> None:
        session = self.session
        for name, widget in self.buttons.items():
            widget.setEnabled(session.can(name))
        other = None if session.running else self._state.jobs.current
        words = f"Training and segmenting can start once “{other.title}” has ended." if other else ""
        self.waiting.say(words, calm=True)
        self.banner.button.setEnabled(session.can("segment"))
        self.summary.setText("   ·   ".join(self._summary()))
        self._bar.setVisible(bool(self.summary.text()))
        self._pages.setCurrentIndex(session.scores is not None)
        if session.scores is None:
            self._offer_next_step()
        if session.scores is not self._scores:
            self._scores = session.scores
            self._show_scores()

    def _summary(self) -> list[str]:
        session, parts = self.session, []
        if (data := session.data) is not None:
            sizes = f"{count(len(data), 'picture')}, {count(sum(map(bool, data.masks)), 'mask')}"
            if session.scores is not None and session.left_out:
                sizes += f", {len(session.scores.corpus.data):,} scored"
            parts.append(f"{data.source.resolve().name}: {sizes}")
        if session.scores is not None and session.maps_folder is not None:
            parts.append(f"Probability maps from {session.maps_folder.name}")
        elif session.model is not None:
            name, about = (
                session.model_path.name if session.model_path else "Unsaved model",
                session.model.about,
            )
            parts.append(
                f"{name}: {about.recipe.name} recipe, {count(len(about.legend), 'class', 'classes')}"
            )
        return parts

    def _offer_next_step(self) -> None:
        session = self.session
        maps, model = ("Decode Probability Maps…", "decode_maps"), ("Open Model…", "open_model")
        if session.running:
            self._offer(f"{session.running[0]}…", "The bar below shows how far it is, and can cancel it.")
        elif session.data is None:
            self._offer(
                "Segment for the IoU that you are scored on",
                "Taking each pixel's most probable class loses thin and rare things. Open pictures with "
                "masks to train a model, or bring your own network's probabilities.",
                ("Open Folder…", "open_folder"),
                ("Try the Sample", "open_sample"),
                maps,
            )
        elif session.model is not None:
            self._offer("Ready to segment", str(session.model.about.tuning), ("Segment", "segment"))
        elif any(session.data.masks):
            text = "Train one on this folder's masks, or open one that you saved."
            self._offer("No model yet", text, ("Train…", "train"), model, maps)
        else:
            self._offer("No model yet", "These pictures have no masks to learn from.", model, maps)

    def _offer(self, title: str, text: str, *offers: tuple[str, str]) -> None:
        """Each offer is a button's text and the name of the session's action."""
        self.empty.say(title, text, *((words, getattr(self.session, name)) for words, name in offers))
        for widget, (_, name) in zip(self.empty.buttons, offers, strict=True):
            widget.setEnabled(self.session.can(name))

    def _show_scores(self) -> None:
        session, scores = self.session, self.session.scores
        self.panes.clear()
        self.banner.say("")
        if scores is None:
            self.list.set_tiles(0)
            return
        total, ours = len(scores.corpus.data), session.maps_folder is None
        if session.left_out:
            text = f"Left out: the {count(session.left_out, 'picture')} that the model learned from."
            self.banner.say(text, ("Score them all", session.segment), calm=True)
        elif session.seen and scores.reliability is not None:
            others = ("Score only the others", lambda: session.segment(unseen_only=True))
            text = f"The model learned from {session.seen:,} of these {total:,} pictures, which flatters it."
            self.banner.say(text, others if session.seen < total else None)
        self._photos = {image.id: image for image in session.data.images} if session.data else {}
        self.results.show_scores(scores, session.model.about.study if ours and session.model else None)
        self.list.set_tiles(total, self._tile)
        self.list.set_current(0)
        self._show_decoder()
        self._show_picture(0)
        self.list.setFocus()

    def _tile(self, index: int) -> Tile:
        assert self.session.scores is not None
        data, decoders = self.session.scores.corpus.data, self.session.scores.decoders
        image, detail = data.images[index], "No mask"
        if data.masks[index]:
            before, after = (
                decoders[name].mean_iou_of(slice(index, index + 1)) for name in ("map", self.session.decoder)
            )
            detail = f"IoU {percent(before, digits=1)} → {percent(after, digits=1)}"
        return Tile(self._photos.get(image.id, image), str(image.id), detail)

    def _show_picture(self, index: int) -> None:
        assert self.session.scores is not None
        corpus = self.session.scores.corpus
        self.panes.show_picture(corpus, index, self._photos.get(corpus.data.images[index].id))

    def _show_decoder(self) -> None:
        self.session.decoder = self.decoder.currentData()
        if (scores := self.session.scores) is not None:
            flips = scores.decoders[self.session.decoder].curve.flips
            self.flips.setMinimumWidth(
                self.fontMetrics().horizontalAdvance(f"{flips[-1]:,} of {flips[-1]:,} flips ")
            )
            self.slider.blockSignals(True)
            self.slider.setMaximum(len(flips) - 1)
            self.slider.setValue(len(flips) - 1)
            self.slider.blockSignals(False)
            self.slider.setEnabled(len(flips) > 1)
            self.list.refresh()
            self._show_point()

    def _show_point(self) -> None:
        scores, decoder, point = self.session.scores, self.session.decoder, self.slider.value()
        assert scores is not None
        flips, decoding = scores.decoders[decoder].curve.flips, scores.corpus.decoding(decoder)
        self.flips.setText(f"{flips[point]:,} of {count(flips[-1], 'flip')}")
        self.panes.show_labels(decoding.start, decoding.after(flips[point]), self.decoder.currentText())
        self.results.show_point(scores, decoder, point)
