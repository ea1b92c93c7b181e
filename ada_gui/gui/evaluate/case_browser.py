"""The pictures behind a figure: a crop for each case, and the chosen one in full, for each run."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QTabBar, QWidget

from ada_gui.core.boxes import Box, as_box, clip, hull
from ada_gui.core.dataset import Dataset
from ada_gui.gui.state import EditRequest, State
from ada_gui.gui.theme import ANNOTATION, SUGGESTION, VERMILION, YELLOW, series
from ada_gui.gui.widgets.layout import button, column, panel, row, splitter
from ada_gui.gui.widgets.overlays import Overlay
from ada_gui.gui.widgets.picture import PictureView
from ada_gui.gui.widgets.text import ElidedLabel, Label, literal
from ada_gui.gui.widgets.tile import Tile
from ada_gui.gui.widgets.tiles import TileView
from ada_gui.solver.metrics import Diagnosis, Verdict
from ada_gui.workflows.evaluate import Scorecard
from ada_gui.workflows.evaluate.cases import SIDES, Cases
from ada_gui.workflows.evaluate.scorecard import VERDICTS

RIGHT, WRONG, UNFOUND = SUGGESTION, VERMILION, YELLOW
MOST_OTHERS = 30
"""A detector that reports every guess would hide the picture."""
LEGEND = (
    "White: an annotation, dashed if it is difficult or a crowd. Yellow: a missed annotation.\n"
    "Green: a correct detection. Orange: a wrong one.\nThe chosen case is drawn thick."
)


class CaseBrowser(QFrame):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._state = state
        self._cards: Sequence[Scorecard] = ()
        self._run = 0
        self._all: Cases | None = None
        self._others: Sequence[Diagnosis] = ()
        self.cases: Cases | None = None
        self.title = ElidedLabel("", "section")
        self.caption = Label("", "muted", wrap=True, tip=LEGEND)
        # Room for two lines, so that the picture keeps its size from one case to the next.
        self.caption.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self.caption.setMinimumWidth(1)
        self.pictures = [PictureView(state), PictureView(state)]
        self._names = [ElidedLabel("", "muted"), ElidedLabel("", "muted")]
        self._heads = [panel(row(Swatch(run), (name, 1))) for run, name in enumerate(self._names)]
        self._panes = [panel(column(self._heads[run], (self.pictures[run], 1), gap=4)) for run in range(2)]
        self.filter = QTabBar()
        for _ in range(2):
            self.filter.addTab("")
        self.filter.setExpanding(False)
        self.filter.setUsesScrollButtons(False)
        self.filter.currentChanged.connect(self._list)
        self.tiles = TileView(state, "grid", 104)
        self.tiles.setAccessibleName("Cases")
        self.tiles.current_changed.connect(self._show_case)
        self.tiles.activated.connect(lambda: self.inspect() if self.has_annotation() else self.fix())
        self.fix_button = button(
            "Fix in the Editor",
            self.fix,
            "link",
            tip="Correct this annotation, or add the detection as a box that is missing (F)",
        )
        self.inspect_button = button(
            "Inspect", self.inspect, "link", tip="See this annotation's game. A detection alone has none (G)"
        )
        offers = row(self.filter, None, self.fix_button, self.inspect_button, gap=4)
        above = panel(column((row(*((pane, 1) for pane in self._panes)), 1), self.caption, gap=4))
        below = panel(column(offers, (self.tiles, 1), gap=4))
        halves = splitter("evaluate-pictures", (above, 340), (below, 230), vertical=True)
        self.setLayout(column(self.title, (halves, 1), margin=10, gap=6))

    def show_cases(
        self, cards: Sequence[Scorecard], run: int, cases: Cases | None, diagnoses: Sequence[Diagnosis] = ()
    ) -> None:
        """`diagnoses` say which boxes each run's picture shows."""
        self._cards, self._run, self._all, self._others = cards, run, cases, diagnoses
        self.title.setText(cases.title if cases is not None else "")
        for index, pane in enumerate(self._panes):
            pane.setVisible(index < max(len(cards), 1))
            self._heads[index].setVisible(len(cards) > 1)
        for label, card in zip(self._names, cards, strict=False):
            label.setText(card.evaluation.run.name)
        right = int(cases.correct.sum()) if cases is not None else 0
        wrong = len(cases or ()) - right
        self.filter.blockSignals(True)
        for index, (name, number) in enumerate(
            zip(cases.sides if cases else SIDES, (wrong, right), strict=True)
        ):
            name = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 120)
            self.filter.setTabText(index, f"{literal(name)}  {number:,}")
        self.filter.setCurrentIndex(int(right > 0 and wrong == 0))
        self.filter.blockSignals(False)
        self._list()

    def step(self, by: int) -> None:
        self.tiles.set_current(min(max(self.tiles.current + by, 0), self.tiles.count - 1))
        self._show_case()

    def has_annotation(self) -> bool:
        case = self.tiles.current
        return self.cases is not None and case >= 0 and bool(self.cases.annotation[case] >= 0)

    def inspect(self) -> None:
        whole, request = self._state.dataset, self._request()
        if whole is not None and request is not None and request.key is not None:
            self._state.inspect(request.image, whole.annotations.row_of(request.key))

    def find_similar(self) -> None:
        if (request := self._request()) is not None and request.key is not None:
            self._state.similar_requested.emit(request.key)

    def fix(self) -> None:
        if (request := self._request()) is not None:
            self._state.editing_requested.emit(request)

    def _request(self) -> EditRequest | None:
        """The chosen case's annotation, or else a box that might be added where its detection is."""
        whole, cases, case = self._state.dataset, self.cases, self.tiles.current
        if whole is None or cases is None or case < 0:
            return None
        picture = self._dataset.images[cases.image(case)]
        if picture not in whole.images:
            self._state.notify(f"{picture.short_name} has been dropped since it was scored.")
            return None
        request = EditRequest("Evaluate", whole.images.index(picture))
        if self.has_annotation():
            return replace(request, key=int(self._dataset.annotations.keys[cases.annotation[case]]))
        found, detection = cases.matching.detections, cases.detection[case]
        box = as_box(clip(found.boxes[detection], picture.width, picture.height).round(2))
        return replace(request, offer=(self._dataset.classes[found.label[detection]], box))

    @property
    def _dataset(self) -> Dataset:
        return self._cards[self._run].evaluation.dataset

    def _list(self) -> None:
        cases = self._all
        self.cases = None if cases is None else cases.take(cases.correct == bool(self.filter.currentIndex()))
        self.tiles.empty_text = "None of this kind." if cases else "No box is behind this figure."
        self.tiles.set_tiles(len(self.cases or ()), self._tile)
        self.step(0)

    def _tile(self, case: int) -> Tile:
        assert self.cases is not None
        overlays = self._own_overlays(case)
        score = self.cases.scores[case]
        return Tile(
            self._dataset.images[self.cases.image(case)],
            VERDICTS[Verdict(self.cases.verdict[case])].title,
            overlays[-1].label.rpartition("  ")[0] if np.isfinite(score) else overlays[-1].label,
            _around(overlays),
            [Overlay(overlay.box, overlay.color, dashed=overlay.dashed) for overlay in overlays],
            badge=f"{score:.2f}" if np.isfinite(score) else "",
            tip=self._words(case),
        )

    def _own_overlays(self, case: int) -> list[Overlay]:
        assert self.cases is not None
        cases, classes = self.cases, self._dataset.classes
        matching, annotation, detection = cases.matching, cases.annotation[case], cases.detection[case]
        overlays = []
        if annotation >= 0:
            color = UNFOUND if cases.verdict[case] == Verdict.MISSED else ANNOTATION
            name, flagged = classes[matching.annotations.label[annotation]], not matching.required[annotation]
            overlays.append(
                Overlay(as_box(matching.annotations.boxes[annotation]), color, name, 3, dashed=flagged)
            )
        if detection >= 0:
            found = matching.detections
            name = f"{classes[found.label[detection]]}  {found.scores[detection]:.2f}"
            color = RIGHT if cases.verdict[case] == Verdict.CORRECT else WRONG
            overlays.append(Overlay(as_box(found.boxes[detection]), color, name, 3))
        return overlays

    def _words(self, case: int) -> str:
        assert self.cases is not None
        cases, names = self.cases, [overlay.label.replace("  ", " ") for overlay in self._own_overlays(case)]
        verdict = Verdict(cases.verdict[case])
        link = ", apart from the annotated " if verdict == Verdict.BACKGROUND else " on "
        parts = [
            self._dataset.images[cases.image(case)].short_name,
            f"{VERDICTS[verdict].title}: {link.join(reversed(names))}",
        ]
        return "  ·  ".join(parts + ([f"IoU {cases.iou[case]:.2f}"] if np.isfinite(cases.iou[case]) else []))

    def _show_case(self) -> None:
        case = self.tiles.current
        self.fix_button.setEnabled(case >= 0)
        self.inspect_button.setEnabled(self.has_annotation())
        self.caption.setText(self._words(case) if case >= 0 else "")
        for run, picture in enumerate(self.pictures):
            if self.cases is None or case < 0 or run >= len(self._cards):
                picture.show_image(None)
                continue
            image, own = self.cases.image(case), self._own_overlays(case)
            focus = _around(own)
            if run != self._run:
                own = (
                    [Overlay(own[0].box, ANNOTATION, own[0].label, 3)]
                    if self.cases.annotation[case] >= 0
                    else []
                )
            context = _context(self._dataset, self._others[run], image, quiet=run == self._run)
            picture.show_image(self._dataset.images[image])
            picture.set_overlays(context + own)
            picture.zoom_to(focus, 0.7)
        self._state.changed.emit()


def _context(dataset: Dataset, diagnosis: Diagnosis, image: int, *, quiet: bool) -> list[Overlay]:
    """An image's annotations and best detections. `quiet` leaves the stage to the chosen case."""
    matching, found = diagnosis.matching, diagnosis.matching.detections
    rows = found.rows_of(image)
    rows = rows[diagnosis.kept[rows]]
    annotations = [
        Overlay(as_box(matching.annotations.boxes[row]), ANNOTATION, "", 1, 0.7, not matching.required[row])
        for row in dataset.rows_of(image)
    ]
    return annotations + [
        Overlay(
            as_box(found.boxes[row]),
            RIGHT if diagnosis.verdict[row] == Verdict.CORRECT else WRONG,
            "" if quiet else f"{dataset.classes[found.label[row]]}  {found.scores[row]:.2f}",
            1 if quiet else 2,
            0.7 if quiet else 1,
        )
        for row in rows[np.argsort(found.scores[rows])[-MOST_OTHERS:]]
    ]


def _around(overlays: Sequence[Overlay]) -> Box:
    return hull([overlay.box for overlay in overlays])


class Swatch(QWidget):
    """A run's colour."""

    def __init__(self, run: int) -> None:
        super().__init__()
        self._color = QColor(series(run))
        self.setFixedSize(9, 9)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self._color)
