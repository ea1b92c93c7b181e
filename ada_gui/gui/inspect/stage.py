"""The middle pane: the picture with both players' boxes, and the paper's figures of it."""

from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QCheckBox, QStackedWidget, QTabBar, QWidget

from ada_gui.core.boxes import as_box
from ada_gui.gui.inspect.chooser import Chooser
from ada_gui.gui.inspect.crops import Crops
from ada_gui.gui.inspect.figures import Distributions, TopFive, adversary_crops
from ada_gui.gui.inspect.marks import lit_marks, strategy_marks
from ada_gui.gui.inspect.scales import HEAT, colorize
from ada_gui.gui.inspect.session import InspectSession
from ada_gui.gui.settings import recall, remember
from ada_gui.gui.state import EditRequest
from ada_gui.gui.theme import ADVERSARY, ANNOTATION, DETECTION, PREDICTOR
from ada_gui.gui.widgets.fields import check_box
from ada_gui.gui.widgets.layout import button, card, column, panel, row
from ada_gui.gui.widgets.overlays import Overlay, rectangle, swatch
from ada_gui.gui.widgets.picture import PictureView
from ada_gui.gui.widgets.text import ElidedLabel, Label, count, tooltip
from ada_gui.workflows.inspect.game import support
from ada_gui.workflows.inspect.variations import SMOOTHING_GAMES, SMOOTHING_NOISE, coverage

CROPS = 6
SMALL = 0.2
"""The share of its picture's longer side below which the players' boxes cannot be told apart unzoomed."""
FRAME_MARGIN = 0.8
MOST_DETECTIONS = 300
LOWEST_SCORE = 0.3
LAYERS = {
    "adversary": ("Adversary p", "The boxes that the adversary plays. Heavier ones are drawn stronger."),
    "predictor": ("Predictor f", "The boxes that the predictor answers with, dashed."),
    "heat": ("Heat map", "How likely each pixel is to lie inside the adversary's box."),
    "detections": ("Detections", f"The imported detections that score at least {LOWEST_SCORE}."),
}
SMOOTH_TIP = (
    f"p has few boxes and changes in jumps. This shows the mean p of {SMOOTHING_GAMES} games with noise of "
    f"{SMOOTHING_NOISE} on every potential. The matrices keep showing the exact game."
)


class Stage(QWidget):
    def __init__(self, session: InspectSession) -> None:
        super().__init__()
        self._session, self._state = session, session.state
        self._framed: object = None
        self.chooser = Chooser(session)
        self.picture = PictureView(session.state)
        self.crops = Crops(CROPS)
        self.crops.setFixedHeight(92)
        self.crops_title, self.crops_words = Label("", "section"), ElidedLabel("", "muted")
        self.layers = {name: self._layer_box(name) for name in LAYERS}
        self.smooth = check_box("Smoothed", tip=SMOOTH_TIP)
        self.restore = button("Put it back", self.restore_box, "link", tip="Leave the label as it was (U)")
        self.keep = button(
            "Keep this box", self.keep_box, "link", tip="Move the label to where you dragged it (A)"
        )
        self.distributions, self.top_five = Distributions(), TopFive()

        crops = card(row(self.crops_title, (self.crops_words, 1), self.smooth), self.crops, margin=10)
        legend = row(*self.layers.values(), None, gap=12)
        self.pages, self.tabs = QStackedWidget(), QTabBar()
        for title, tip, page in (
            (
                "Picture",
                "Drag the white box, and the game follows.",
                panel(column((self.picture, 1), legend, crops)),
            ),
            ("Distributions", "The paper's Figure 2, for this annotation", self.distributions),
            ("Top five", "The paper's Figure 4, for this annotation", self.top_five),
        ):
            self.tabs.setTabToolTip(self.tabs.addTab(title), tooltip(tip))
            self.pages.addWidget(page)
        top = row(self.tabs, None, self.keep, self.restore, gap=2)
        self.setLayout(column(self.chooser, top, (self.pages, 1), gap=6))

        self.tabs.currentChanged.connect(self._turn_page)
        self.smooth.toggled.connect(session.set_smoothing)
        self.picture.box_dragged.connect(session.move_box)
        self.picture.clicked.connect(self._click)
        self.picture.hovered.connect(self._hover)
        self.picture.loaded.connect(self._draw_pages)
        self.crops.hovered.connect(lambda box: session.light((None, box)))
        session.opened.connect(self._open)
        session.changed.connect(self._refresh)
        session.lit_changed.connect(self._draw_boxes)
        session.state.detections_changed.connect(self._refresh)

    def restore_box(self) -> None:
        self._session.move_box(None)
        self._offer_annotation()

    def keep_box(self) -> None:
        if (key := self._key()) is not None and (box := self._session.moved_box) is not None:
            self._state.edits.move({key: as_box(np.round(box, 2))})

    def edit(self) -> None:
        if (selection := self._state.selection) is not None:
            self._state.editing_requested.emit(EditRequest("Inspect", selection.image, self._key()))

    def _key(self) -> int | None:
        dataset, annotation = self._state.dataset, self._session.annotation
        return None if dataset is None or annotation is None else int(dataset.annotations.keys[annotation])

    def zoom_to_annotation(self) -> None:
        if self.picture.editable is not None:
            self.picture.zoom_to(self.picture.editable)

    def _layer_box(self, name: str) -> QCheckBox:
        text, tip = LAYERS[name]
        box = check_box(text, recall(f"inspect/{name}", str(name != "heat")) == "True", tip)
        if color := {"adversary": ADVERSARY, "predictor": PREDICTOR, "detections": DETECTION}.get(name):
            box.setIcon(swatch(color, dashed=color == PREDICTOR))
        box.toggled.connect(lambda on: remember(f"inspect/{name}", str(on)))
        box.toggled.connect(self._refresh)
        return box

    def _turn_page(self, index: int) -> None:
        self.pages.setCurrentIndex(index)
        self._draw_pages()

    def _open(self) -> None:
        self.picture.show_image(self._session.image)
        self._offer_annotation()
        if self._framed != (subject := (self._session.image, self._key())):
            self._framed = subject
            self._frame()
        self._refresh()

    def _frame(self) -> None:
        """A small object is shown close up, and any other in its whole picture."""
        picture, box = self.picture, self.picture.editable
        if box and max(rectangle(box).size().toTuple()) < SMALL * max(picture.bounds.size().toTuple()):
            picture.zoom_to(box, FRAME_MARGIN)
        else:
            picture.fit()

    def _offer_annotation(self) -> None:
        dataset, annotation = self._state.dataset, self._session.annotation
        if dataset is None or annotation is None:
            self.picture.set_editable(None)
        else:
            name = dataset.classes[dataset.annotations.label[annotation]]
            self.picture.set_editable(Overlay(as_box(dataset.framed_boxes[annotation]), label=f"y* {name}"))

    def _refresh(self) -> None:
        session, layer = self._session, None
        if session.game and session.image and self.layers["heat"].isChecked():
            weights = session.pictured_adversary()[0]
            played, image = support(weights), session.image
            layer = colorize(
                coverage(session.game.board.boxes[played], weights[played], image.width, image.height), HEAT
            )
        self.picture.set_layer(layer)
        self.layers["detections"].setVisible(self._state.detections is not None)
        for offer in (self.keep, self.restore):
            offer.setVisible(session.moved_box is not None)
        self._draw_boxes()
        self._draw_pages()

    def _draw_boxes(self) -> None:
        session, marks = self._session, self._context()
        if session.game is not None:
            boxes, predictor = session.game.board.boxes, session.strategies()[0]
            adversary = session.pictured_adversary()[0]
            if self.layers["adversary"].isChecked():
                marks += strategy_marks(boxes, adversary, ADVERSARY)
            if self.layers["predictor"].isChecked():
                marks += strategy_marks(boxes, predictor, PREDICTOR, labelled=1)
            if lit := lit_marks(boxes, session.lit, predictor, adversary):
                marks = [replace(mark, opacity=mark.opacity * 0.3, label="") for mark in marks] + lit
        self.picture.set_overlays(marks)
        self.crops.light(session.lit[1])

    def _context(self) -> list[Overlay]:
        """The image's other annotations, and its imported detections."""
        dataset, selection, detections = self._state.dataset, self._state.selection, self._state.detections
        if dataset is None or selection is None:
            return []
        boxes = dataset.annotations.boxes
        marks = [
            Overlay(as_box(boxes[other]), ANNOTATION, width=1, opacity=0.8, key=("other", other))
            for other in dataset.rows_of(selection.image).tolist()
            if other != self._session.annotation
        ]
        if detections is not None and self.layers["detections"].isChecked():
            rows = detections.rows_of(selection.image)
            rows = rows[detections.scores[rows] >= LOWEST_SCORE]
            for found in rows[np.argsort(detections.scores[rows])][-MOST_DETECTIONS:]:
                label = f"{dataset.classes[detections.label[found]]} {detections.scores[found]:.2f}"
                marks.append(Overlay(as_box(detections.boxes[found]), DETECTION, label))
        return marks

    def _draw_pages(self) -> None:
        session, picture, page = self._session, self.picture.picture, self.pages.currentWidget()
        if isinstance(page, Distributions | TopFive):
            page.draw(session, picture)
            return
        cuttings, smoothed = [], False
        if session.game is not None:
            weights, smoothed = session.pictured_adversary()
            cuttings = adversary_crops(session.game.board.boxes, weights)
        self.crops.show_crops(picture, cuttings)
        self.crops_title.setText("The adversary, smoothed" if smoothed else "The adversary plays")
        heaviest = f"the heaviest {CROPS} of " if len(cuttings) > CROPS else ""
        self.crops_words.setText(heaviest + count(len(cuttings), "box", "boxes") if cuttings else "")

    def _hover(self, key: object) -> None:
        box = key if isinstance(key, int) else None
        self._session.light((box, box))

    def _click(self, key: object) -> None:
        if isinstance(key, tuple) and self._state.selection is not None:
            self.chooser.pick(key[1])
