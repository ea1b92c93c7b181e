"""The Evaluate page: the figures on the left, and on the right the pictures behind the chosen one."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDoubleSpinBox, QStackedWidget, QTabWidget, QWidget

from ada_gui.core.progress import Progress
from ada_gui.gui import dialogs
from ada_gui.gui.evaluate.case_browser import CaseBrowser, Swatch
from ada_gui.gui.evaluate.confusion import Confusion
from ada_gui.gui.evaluate.curves import Curves
from ada_gui.gui.evaluate.figures import Finder, RunFigures, comparable, figures_of
from ada_gui.gui.evaluate.runs import AUTOMATIC, EVERY_IMAGE, Images, Runs, ScoredRun
from ada_gui.gui.evaluate.table import FigureTable
from ada_gui.gui.jobs import Failure
from ada_gui.gui.shell.files import import_detections
from ada_gui.gui.state import State
from ada_gui.gui.widgets.empty import Banner, EmptyState
from ada_gui.gui.widgets.fields import decimal
from ada_gui.gui.widgets.layout import button, card, choice, column, panel, row, splitter
from ada_gui.gui.widgets.text import Label, count, tooltip
from ada_gui.solver.metrics import Diagnosis
from ada_gui.workflows.evaluate import Evaluation, save_scorecards
from ada_gui.workflows.evaluate.cases import Cases, figure_cases, found_by_one_only
from ada_gui.workflows.evaluate.scorecard import DEFAULT_IOU, DEFAULT_SCORE

FIRST_FIGURE = "f1"
NOTES_SHOWN = 2


class EvaluateView(QWidget):
    def __init__(self, state: State, runs: Runs) -> None:
        super().__init__()
        self._state, self._runs = state, runs
        self.shown: list[RunFigures] = []
        self._evaluations: list[Evaluation] | None = None
        self._question: tuple[Finder, int] | None = None
        self._image_options: list[Images] = []
        self._min_score = DEFAULT_SCORE
        """Exact, where the spin box shows three decimals."""
        self._figure_lane, self._case_lane = state.lane(), state.lane()
        self._build_controls()
        self._build_results()
        self.empty = EmptyState()
        self.pages = QStackedWidget()
        for page in (self.empty, self._results):
            self.pages.addWidget(page)
        self.setLayout(column(self._controls, (self.pages, 1), margin=8))
        runs.chosen.connect(self._choose)
        runs.renamed.connect(lambda: self._choose(max(self.run.currentIndex(), 0)))
        runs.cleared.connect(self._start_over)
        state.changed.connect(self._enable)
        state.labels_changed.connect(self._offer_splits)
        state.labels_changed.connect(self._score_again)
        state.detections_changed.connect(self._evaluate_imported)
        self._start_over()

    def showEvent(self, event: QShowEvent) -> None:
        self._evaluate_imported()

    def use_best_f1(self) -> None:
        if self.shown and np.isfinite(self.shown[0].best_score):
            self._set_score(self.shown[0].best_score)

    def export(self) -> None:
        cards = [figures.card for figures in self.shown]
        if path := dialogs.choose_save(
            self, "Export Results", "evaluation.json", "JSON (*.json);;CSV (*.csv)"
        ):
            self._state.io.start(
                f"Saving {path.name}",
                lambda _: save_scorecards(cards, path),
                lambda _: self._state.notify(f"Saved {path}"),
            )

    def _build_controls(self) -> None:
        self.run, self.other = choice(tip="The run on show"), choice(tip="A second run, to set beside it")
        self.images = choice(
            tip="Which images are scored. Automatic: those that a model was not trained on, "
            "or the split that imported detections cover"
        )
        self.iou = _spin(0.05, 1, 2, DEFAULT_IOU, "The overlap at which a detection finds an annotation")
        self.score = _spin(
            -1e6, 1e6, 3, DEFAULT_SCORE, "Precision, recall, F1, errors and confusion ignore lower scores"
        )
        self.best = button(
            "Best F1", self.use_best_f1, "link", tip="Use the score with the best F1 on these images (B)"
        )
        self.export_button = button("Export…", self.export, tip="Save the figures as JSON or CSV")
        self.model_button = button("Evaluate Model", self._runs.evaluate_model)
        self.file_button = button("Evaluate File…", self._import, tip="Score another detector's COCO results")
        for box in (self.run, self.other):
            box.setMaximumWidth(300)
        self.images.setMinimumWidth(120)
        self._of_results = panel(
            row(
                *(Swatch(0), (self.run, 100), Swatch(1), (self.other, 100)),
                *(Label(" IoU", "muted"), self.iou, Label(" Score", "muted"), self.score, self.best, None),
                gap=6,
            )
        )
        self._of_next = panel(row(self.model_button, self.file_button, self.export_button, gap=6))
        self._controls = row(
            (self._of_results, 100), None, Label("Images", "muted"), self.images, self._of_next, gap=6
        )
        self.run.activated.connect(self._choose)
        self.other.activated.connect(self._compare)
        self.images.activated.connect(self._change_images)
        self.iou.valueChanged.connect(self._rescore)
        self.score.valueChanged.connect(self._set_score)

    def _build_results(self) -> None:
        self.tables = {name: FigureTable(name) for name in ("Classes", "COCO", "Top-1", "Errors")}
        self.curves, self.confusion, self.gallery = Curves(self._state), Confusion(), CaseBrowser(self._state)
        self._parts: dict[str, FigureTable | Curves | Confusion] = {
            **self.tables,
            "Confusion": self.confusion,
            "Curves": self.curves,
        }
        self.tabs = QTabWidget()
        for name, part in self._parts.items():
            self.tabs.addTab(part, name)
            part.asked.connect(self._ask)
        for table in self.tables.values():
            table.class_chosen.connect(self.curves.show_class)
        self.curves.score_chosen.connect(self._set_score)
        self.differences = button(
            "Where they differ",
            lambda: self._ask(lambda cards, run: found_by_one_only(cards[0], cards[1]), 0),
            "link",
            tip="The annotations that only one of the two runs finds",
        )
        self.tabs.setCornerWidget(self.differences)
        self.scope, self.notes = Label("", "muted", wrap=True), Banner()
        self.verdict = Banner()
        figures = card((self.tabs, 1), self.scope, margin=10)
        halves = splitter("evaluate", (figures, 860), (self.gallery, 480))
        # The tables need their width on any screen, and the pictures can use whatever is left.
        halves.setStretchFactor(0, 0)
        halves.setStretchFactor(1, 1)
        self._results = panel(column(self.verdict, self.notes, (halves, 1)))

    def _evaluate_imported(self) -> None:
        if self.isVisible():
            self._runs.evaluate_new_detections()

    def _import(self) -> None:
        import_detections(self._state, self)

    def _enable(self) -> None:
        state = self._state
        can_run = state.ready and state.model is not None
        self.model_button.setEnabled(can_run)
        self.model_button.setToolTip(tooltip(f"Score {state.model_name} (Ctrl+E)"))
        self.empty.buttons[0].setEnabled(can_run)
        self.images.setEnabled(state.ready)

    def _offer_splits(self) -> None:
        """They can be made anew while the dataset is open."""
        splits = list(self._state.dataset.splits) if self._state.dataset else []
        options: list[Images] = [AUTOMATIC, *((name,) for name in splits), EVERY_IMAGE]
        if options != self._image_options:
            self._image_options = options
            self.images.clear()
            self.images.addItems(["Automatic", *splits, "Every image"])
        if self._runs.images not in options:
            self._runs.images = AUTOMATIC
        self.images.setCurrentIndex(options.index(self._runs.images))

    def _start_over(self) -> None:
        self._offer_splits()
        self.run.clear()
        self.other.clear()
        self._min_score = DEFAULT_SCORE
        _set_quietly(self.score, DEFAULT_SCORE)
        _set_quietly(self.iou, DEFAULT_IOU)
        self.empty.say(
            "Score a model, or any detector's results",
            "mAP50, mAP50-95, precision and recall, curves, confusions and types of error, each leading "
            "to the pictures behind it. A model is scored only on images that it has never seen.",
            ("Evaluate Model", self._runs.evaluate_model),
            ("Evaluate File…", self._import),
        )
        self._evaluations = self._question = None
        self._show_runs([])
        if self._runs.entries:
            self._choose(len(self._runs.entries) - 1)

    @property
    def outdated(self) -> ScoredRun | None:
        """The run on show, if it was scored on other labels than those in use."""
        shown = (
            self._runs.entries[self.run.currentIndex()] if self.run.count() and self._runs.entries else None
        )
        return shown if shown and shown.labels is not self._state.dataset else None

    def _score_again(self) -> None:
        """It is only offered where it would be slow, or would cost someone back from a fix their place."""
        if self.isVisible() and (run := self.outdated) and run.candidate.model is None:
            self._runs.evaluate(run.candidate)

    def _change_images(self, index: int) -> None:
        self._runs.images = self._image_options[index]
        if self.shown:
            self._runs.evaluate(self._runs.entries[self.run.currentIndex()].candidate)

    def _choose(self, chosen: int) -> None:
        entries, other = self._runs.entries, self.other.currentData()
        self.run.clear()
        self.run.addItems([entry.title for entry in entries])
        self.run.setCurrentIndex(chosen)
        self.other.clear()
        self.other.addItem("Compare with…", None)
        for index, entry in enumerate(entries):
            if index != chosen and entry.labels is entries[chosen].labels:
                self.other.addItem(entry.title, index)
                other = index if entry.evaluation is entries[chosen].compared_with else other
        self.other.setCurrentIndex(max(self.other.findData(other), 0))
        self.other.setEnabled(self.other.count() > 1)
        self._runs.images = entries[chosen].images
        self._offer_splits()
        self._compare()

    def _compare(self) -> None:
        self.other.setItemText(0, "No comparison" if self.other.currentIndex() else "Compare with…")
        self._evaluations = self._question = None
        self._rescore()

    def _set_score(self, score: float) -> None:
        self._min_score = score
        _set_quietly(self.score, score)
        self._rescore()

    def _rescore(self) -> None:
        if not self._runs.entries:
            return
        places = [index for index in (self.run.currentIndex(), self.other.currentData()) if index is not None]
        chosen, ready = [self._runs.entries[index].evaluation for index in places], self._evaluations
        iou, score = self.iou.value(), self._min_score
        known = self.shown[0].difference if ready else None
        self._case_lane.cancel()
        self._figure_lane.request(
            lambda progress: figures_of(ready or comparable(chosen), iou, score, known, progress),
            self._show_runs,
            on_error=self._refuse,
        )

    def _refuse(self, failure: Failure) -> None:
        self._state.failed.emit("Comparing", failure)
        if self.other.currentIndex() > 0:
            self.other.setCurrentIndex(0)
            self._compare()

    def _show_runs(self, shown: list[RunFigures]) -> None:
        fresh, self.shown = self._evaluations is None, shown
        self._evaluations = [figures.card.evaluation for figures in shown] or None
        for part in self._parts.values():
            part.show_runs(shown)
        self.pages.setCurrentWidget(self._results if shown else self.empty)
        for controls in (self._of_results, self._of_next):
            controls.setVisible(bool(shown))
        self.differences.setVisible(len(shown) > 1)
        self._state.changed.emit()
        if not shown:
            self.gallery.show_cases([], 0, None)
            return
        self._describe(shown)
        if fresh or self._question is None:
            self._ask(lambda cards, run: figure_cases(cards[run], FIRST_FIGURE), 0)
            self.tables["Classes"].mark(FIRST_FIGURE)
        else:
            self._find_cases()

    def _describe(self, shown: Sequence[RunFigures]) -> None:
        evaluation = shown[0].card.evaluation
        boxes = count(int(evaluation.matching.wanted.sum()), "box", "boxes")
        self.scope.setText(f"{evaluation.run.scope} {boxes} to find. Choose any figure to see its pictures.")
        self.verdict.say(str(shown[0].difference or ""), calm=True)
        notes = [
            f"{figures.card.evaluation.run.name}: {note}" if len(shown) > 1 else note
            for figures in shown
            for note in figures.notes
        ]
        more = (f"All {len(notes)} notes", lambda: dialogs.tell(self, "Notes", "\n\n".join(notes)))
        self.notes.say("\n".join(notes[:NOTES_SHOWN]), more if len(notes) > NOTES_SHOWN else None)

    def _ask(self, finder: Finder, run: int) -> None:
        self._question = (finder, run)
        for table in self.tables.values():
            table.mark(None)
        if not self._figure_lane.busy:
            self._find_cases()

    def _find_cases(self) -> None:
        assert self._question is not None
        (finder, run), cards = self._question, [figures.card for figures in self.shown]

        def find(_: Progress) -> tuple[Cases, list[Diagnosis]]:
            cases = finder(cards, run)
            return cases, [cases.context(card) for card in cards]

        self._case_lane.request(find, lambda found: self.gallery.show_cases(cards, run, *found))


def _set_quietly(box: QDoubleSpinBox, value: float) -> None:
    box.blockSignals(True)
    box.setValue(value)
    box.blockSignals(False)


def _spin(least: float, most: float, decimals: int, value: float, tip: str) -> QDoubleSpinBox:
    box = decimal(value, least, most, tip, 0.05, decimals)
    box.setKeyboardTracking(False)
    box.setFixedWidth(58 + 9 * decimals)
    return box
