"""The Segment page: a bar of steps, the pictures, their masks and the corpus's figures."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider, QStackedWidget, QWidget

from ada_gui.core.dataset import Image
from ada_gui.gui.segment.desk import Desk
from ada_gui.gui.segment.panes import Panes
from ada_gui.gui.segment.results import Results, percent
from ada_gui.gui.state import State
from ada_gui.gui.widgets.empty import Banner, EmptyState
from ada_gui.gui.widgets.layout import button, card, choice, column, panel, row, splitter
from ada_gui.gui.widgets.text import ElidedLabel, Label, count, tooltip
from ada_gui.gui.widgets.tile import Tile
from ada_gui.gui.widgets.tiles import TileView

DECODERS_TIP = (
    "best: the labels from which no flip raises the surrogate gain, held back if held-out pictures said so.\n"
    "greedy: the paper's flips.\nmap: each pixel's most probable class."
)


class SegmentView(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._scores = state, object()
        self._photos: dict[object, Image] = {}
        self.desk = desk = Desk(state, self)
        self.summary = ElidedLabel("", "muted")
        self.buttons = {
            name: button(text, getattr(desk, name), tip=tip)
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
        self.list, self.panes, self.results = TileView(state), Panes(state), Results()
        self.decoder = choice([(name, name) for name in ("best", "greedy", "map")], tip=DECODERS_TIP)
        self.decoder.setAccessibleName("Decoder")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Flips")
        self.slider.setToolTip(
            tooltip("From MAP, at the left, through the decoder's flips over the whole corpus.")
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

        desk.changed.connect(self._refresh)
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
        desk = self.desk
        for name, widget in self.buttons.items():
            widget.setEnabled(desk.can(name))
        other = None if desk.running else self._state.jobs.current
        words = f"Training and segmenting can start once “{other.title}” has ended." if other else ""
        self.waiting.say(words, calm=True)
        self.banner.button.setEnabled(desk.can("segment"))
        self.summary.setText("   ·   ".join(self._summary()))
        self._bar.setVisible(bool(self.summary.text()))
        self._pages.setCurrentIndex(desk.scores is not None)
        if desk.scores is None:
            self._offer_next_step()
        if desk.scores is not self._scores:
            self._scores = desk.scores
            self._show_scores()

    def _summary(self) -> list[str]:
        desk, parts = self.desk, []
        if (data := desk.data) is not None:
            sizes = f"{count(len(data), 'picture')}, {count(sum(map(bool, data.masks)), 'mask')}"
            if desk.scores is not None and desk.left_out:
                sizes += f", {len(desk.scores.corpus.data):,} scored"
            parts.append(f"{data.source.resolve().name}: {sizes}")
        if desk.scores is not None and desk.maps_folder is not None:
            parts.append(f"Probability maps from {desk.maps_folder.name}")
        elif desk.model is not None:
            name, about = desk.model_path.name if desk.model_path else "Unsaved model", desk.model.about
            parts.append(
                f"{name}: {about.recipe.name} recipe, {count(len(about.legend), 'class', 'classes')}"
            )
        return parts

    def _offer_next_step(self) -> None:
        desk = self.desk
        maps, model = ("Decode Probability Maps…", "decode_maps"), ("Open Model…", "open_model")
        if desk.running:
            self._offer(f"{desk.running[0]}…", "The bar below shows how far it is, and can cancel it.")
        elif desk.data is None:
            self._offer(
                "Segment for the IoU that you are scored on",
                "Taking each pixel's most probable class loses thin and rare things. Open pictures with "
                "masks to train a model, or bring your own network's probabilities.",
                ("Open Folder…", "open_folder"),
                ("Try the Sample", "open_sample"),
                maps,
            )
        elif desk.model is not None:
            self._offer("Ready to segment", str(desk.model.about.tuning), ("Segment", "segment"))
        elif any(desk.data.masks):
            text = "Train one on this folder's masks, or open one that you saved."
            self._offer("No model yet", text, ("Train…", "train"), model, maps)
        else:
            self._offer("No model yet", "These pictures have no masks to learn from.", model, maps)

    def _offer(self, title: str, text: str, *offers: tuple[str, str]) -> None:
        """Each offer is a button's text and the name of the desk's action."""
        self.empty.say(title, text, *((words, getattr(self.desk, name)) for words, name in offers))
        for widget, (_, name) in zip(self.empty.buttons, offers, strict=True):
            widget.setEnabled(self.desk.can(name))

    def _show_scores(self) -> None:
        desk, scores = self.desk, self.desk.scores
        self.panes.clear()
        self.banner.say("")
        if scores is None:
            self.list.set_tiles(0)
            return
        total, ours = len(scores.corpus.data), desk.maps_folder is None
        if desk.left_out:
            text = f"Left out: the {count(desk.left_out, 'picture')} that the model learned from."
            self.banner.say(text, ("Score them all", desk.segment), calm=True)
        elif desk.seen and scores.reliability is not None:
            others = ("Score only the others", lambda: desk.segment(unseen_only=True))
            text = f"The model learned from {desk.seen:,} of these {total:,} pictures, which flatters it."
            self.banner.say(text, others if desk.seen < total else None)
        self._photos = {image.id: image for image in desk.data.images} if desk.data else {}
        self.results.show_scores(scores, desk.model.about.study if ours and desk.model else None)
        self.list.set_tiles(total, self._tile)
        self.list.set_current(0)
        self._show_decoder()
        self._show_picture(0)
        self.list.setFocus()

    def _tile(self, index: int) -> Tile:
        assert self.desk.scores is not None
        data, decoders = self.desk.scores.corpus.data, self.desk.scores.decoders
        image, detail = data.images[index], "No mask"
        if data.masks[index]:
            before, after = (
                decoders[name].mean_iou_of(slice(index, index + 1)) for name in ("map", self.desk.decoder)
            )
            detail = f"IoU {percent(before, digits=1)} → {percent(after, digits=1)}"
        return Tile(self._photos.get(image.id, image), str(image.id), detail)

    def _show_picture(self, index: int) -> None:
        assert self.desk.scores is not None
        corpus = self.desk.scores.corpus
        self.panes.show_picture(corpus, index, self._photos.get(corpus.data.images[index].id))

    def _show_decoder(self) -> None:
        self.desk.decoder = self.decoder.currentData()
        if (scores := self.desk.scores) is not None:
            flips = scores.decoders[self.desk.decoder].curve.flips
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
        scores, decoder, point = self.desk.scores, self.desk.decoder, self.slider.value()
        assert scores is not None
        flips, decoding = scores.decoders[decoder].curve.flips, scores.corpus.decoding(decoder)
        self.flips.setText(f"{flips[point]:,} of {count(flips[-1], 'flip')}")
        self.panes.show_labels(decoding.start, decoding.after(flips[point]), decoder)
        self.results.show_point(scores, decoder, point)
