"""Running the model on the dataset: for proposals, or for COCO results to give another evaluator."""

from PySide6.QtWidgets import QWidget

from ada_gui.core.detections import Detections
from ada_gui.core.progress import Progress
from ada_gui.formats import write_detections
from ada_gui.formats.sources import check_output
from ada_gui.gui import dialogs
from ada_gui.gui.state import EditRequest, State
from ada_gui.gui.widgets.dialog import Dialog
from ada_gui.gui.widgets.layout import choice, form
from ada_gui.gui.widgets.text import Label
from ada_gui.labels.editing import start_classes
from ada_gui.workflows.predict import Task, predict

WORDS = "Run the model in use on the pictures. The dataset's own boxes play no part, and stay as they are."
PROPOSALS = ("Proposals for the pictures that are not done, to accept in the editor", None)
RESULTS = (
    ("COCO results: every detection, with its score", "detect"),
    ("COCO results: one box for each picture and class", "localize"),
)


class PredictDialog(Dialog):
    def __init__(self, state: State, parent: QWidget) -> None:
        assert state.dataset is not None
        task = choice(
            RESULTS if state.dataset.complete.all() or not state.edits.ready else (PROPOSALS, *RESULTS)
        )
        parts = Label(WORDS, wrap=True), form(("Make", task)), None
        super().__init__(parent, "Predict", *parts, confirm="Predict", size=(560, 0))
        self._state, self.task = state, task
        state.dataset_changed.connect(self.reject)

    def accept(self) -> None:
        task = self.task.currentData()
        if task is None:
            self._propose()
        elif not self._write(task):
            return
        super().accept()

    def _propose(self) -> None:
        state, model = self._state, self._state.model
        assert model is not None and state.dataset is not None
        if not state.dataset.classes:
            state.edits.decide(start_classes(state.edits.review, model.classes))
        waiting = state.dataset.subset((~state.dataset.complete).nonzero()[0])

        def show(found: Detections) -> None:
            state.set_detections(found, made_for=waiting)
            if state.dataset is not None:
                state.editing_requested.emit(EditRequest("Overview", int(state.dataset.complete.argmin())))

        state.jobs.start("Predicting", lambda progress: predict(model, waiting, progress=progress), show)

    def _write(self, task: Task) -> bool:
        state, dataset, model, model_path = (
            self._state,
            self._state.dataset,
            self._state.model,
            self._state.model_path,
        )
        assert model is not None and dataset is not None
        name = f"{dataset.source.stem}-results.json"
        out = dialogs.choose_save(self, "Save the Results", name, "COCO results (*.json)")
        if out is None:
            return False

        def write(progress: Progress) -> None:
            check_output(out, dataset, model_path)
            write_detections(out, predict(model, dataset, task, progress=progress), dataset)

        state.jobs.start(f"Writing {out.name}", write, lambda _: state.notify(f"Wrote {out}"))
        return True
