"""How well the model that was just trained does on the pictures that it was not shown."""

from PySide6.QtWidgets import QWidget

from ada_gui.gui.evaluate.figures import HEADLINES
from ada_gui.gui.evaluate.runs import AUTOMATIC, Runs
from ada_gui.gui.jobs import Failure
from ada_gui.gui.state import State
from ada_gui.gui.widgets.layout import column, row
from ada_gui.gui.widgets.text import Label
from ada_gui.workflows.evaluate import Evaluation
from ada_gui.workflows.evaluate.scorecard import percent


class Accuracy(QWidget):
    """The run is one of Evaluate's, so that page has it at once."""

    def __init__(self, state: State, runs: Runs) -> None:
        super().__init__()
        self._state, self._runs = state, runs
        self._measured: object = None
        self._trouble: tuple[object, str] = (None, "")
        """A model that could not be scored, and why."""
        self.figures = {key: Label("–", "figure", tip=term.meaning) for key, term in HEADLINES.items()}
        self.words = Label("", "muted", wrap=True)
        cells = [
            column(Label(HEADLINES[key].title, "muted"), figure, gap=0)
            for key, figure in self.figures.items()
        ]
        self.setLayout(row(*cells, (self.words, 1), gap=24))
        for signal in (runs.chosen, runs.cleared, state.model_changed, state.jobs.changed):
            signal.connect(lambda *_: self._refresh())
        self._refresh()

    def measure(self) -> None:
        model = self._measured = self._state.model

        def note(failure: Failure) -> None:
            self._trouble = (model, failure.message)
            if not failure.expected:
                self._state.failed.emit("Scoring the model", failure)

        self._runs.images = AUTOMATIC
        self._runs.evaluate_model(on_error=note)

    def _refresh(self) -> None:
        state = self._state
        evaluation: Evaluation | None = self._runs.held_out(state.model)
        for key, figure in self.figures.items():
            figure.setText(percent(evaluation.coco[key]) if evaluation else "–")
        if evaluation is not None:
            self.words.setText(f"Held out: {evaluation.run.scope}")
        elif self._trouble[0] is state.model:
            self.words.setText(self._trouble[1])
        elif state.jobs.busy and self._measured is state.model:
            self.words.setText("Scoring it on the pictures that were held out…")
        else:
            self.words.setText("Not scored on this dataset yet. Evaluate does that (Ctrl+E).")
