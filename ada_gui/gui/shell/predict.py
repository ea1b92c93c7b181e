"""Writing the model's boxes: as labels, or as COCO results for another evaluator."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from ada_gui.core.dataset import Dataset
from ada_gui.core.progress import Progress
from ada_gui.formats import write_detections
from ada_gui.formats.sources import check_output
from ada_gui.gui import dialogs
from ada_gui.gui.shell.exports import ExportDialog, Writer
from ada_gui.gui.state import State
from ada_gui.gui.widgets.fields import decimal
from ada_gui.gui.widgets.layout import choice
from ada_gui.workflows.predict import predict
from ada_gui.workflows.prelabel import MIN_SCORE, prelabel

WORDS = "Run the model in use on every picture. The dataset's own boxes play no part, and stay as they are."
OUTPUTS = (
    ("A copy of the pictures, labelled by the model", None),
    ("COCO results: every detection, with its score", "detect"),
    ("COCO results: one box for each picture and class", "localize"),
)


class PredictDialog(ExportDialog):
    def __init__(self, state: State, parent: QWidget) -> None:
        task = choice(OUTPUTS)
        min_score = decimal(MIN_SCORE, 0, 1, "Lower finds more objects, with more false alarms.", 0.05)
        super().__init__(state, parent, "Predict", WORDS, ("Minimum score", min_score), first=("Write", task))
        self.task, self.min_score = task, min_score
        task.currentIndexChanged.connect(self._follow_task)

    def choose_place(self, name: str) -> Path | None:
        if self.task.currentData() is None:
            return super().choose_place(f"{name}-labelled")
        return dialogs.choose_save(self, "Save the Results", f"{name}-results.json", "COCO results (*.json)")

    def writer(self) -> Writer:
        model, model_path, task = self._state.model, self._state.model_path, self.task.currentData()
        target, min_score = self.format.currentData(), self.min_score.value()
        assert model is not None

        def write(dataset: Dataset, out: Path, progress: Progress) -> list[str]:
            if task is None:
                return prelabel(model, dataset, out, target, min_score=min_score, progress=progress)
            check_output(out, dataset, model_path)
            write_detections(out, predict(model, dataset, task, progress=progress), dataset)
            return []

        return write

    def _follow_task(self) -> None:
        for field in (self.format, self.min_score):
            field.setEnabled(self.task.currentData() is None)
