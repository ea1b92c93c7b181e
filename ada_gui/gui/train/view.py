"""Train's page: the options, the model in use, and the curves."""

import time

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from ada_gui.core.model import Model
from ada_gui.core.progress import Progress, Step
from ada_gui.core.words import duration, listed
from ada_gui.gui.evaluate.runs import Runs
from ada_gui.gui.following import FollowLabels
from ada_gui.gui.jobs import Job
from ada_gui.gui.shell.models import may_drop_model, save_current_model
from ada_gui.gui.state import State
from ada_gui.gui.train.accuracy import Accuracy
from ada_gui.gui.train.curves import TrainingCurves
from ada_gui.gui.train.options import METHODS, OptionsForm, augmentation_name
from ada_gui.gui.widgets.cache_note import CacheNote
from ada_gui.gui.widgets.layout import button, card, column, panel, row, splitter
from ada_gui.gui.widgets.text import ElidedLabel, Label, count
from ada_gui.workflows.inspect.rules import loss_name
from ada_gui.workflows.train import train


def describe(model: Model) -> str:
    training, recipe = model.training, model.recipe
    method = next(name for name, value in METHODS if value == model.method)
    return (
        f"{method}  ·  loss {loss_name(model.loss)}  ·  augmentation: "
        f"{augmentation_name(training.augmentation)}"
        f"  ·  {recipe.name} recipe  ·  {recipe.backbone}\n"
        f"Trained on {count(training.annotations, 'box', 'boxes')} of {training.dataset}. "
        f"{training.summary}\n"
        f"{count(len(model.classes), 'class', 'classes')}: {listed(model.classes, 20)}"
    )


class TrainView(QWidget):
    def __init__(self, state: State, runs: Runs) -> None:
        super().__init__()
        self._state, self._runs = state, runs
        self._job: Job | None = None
        self._curves_of: Model | None = None
        self.form, self.curves, self.cache = OptionsForm(), TrainingCurves(), CacheNote(state)
        self.lack = Label("", "warning", wrap=True)
        self.start = button("Train", self.train, "primary")
        self.stop = button("Stop Training", state.jobs.cancel)
        self.heading, self.facts = ElidedLabel("", "heading"), Label("", "muted", wrap=True)
        self.accuracy = Accuracy(state, runs)
        self.bar = QProgressBar()
        self.save = button("Save…", lambda: save_current_model(state, self))
        self.inspect = button("Inspect", lambda: state.workspace_requested.emit("Inspect"))
        self.evaluate = button("Evaluate", self._evaluate)

        options = card((self.form, 1), self.cache, self.lack, self.start, self.stop)
        summary = card(
            row((self.heading, 1), self.inspect, self.evaluate, self.save),
            self.accuracy,
            self.facts,
            self.bar,
        )
        results = panel(column(summary, (self.curves, 1)))
        self.setLayout(column(splitter("train", (options, 400), (results, 900)), margin=8))
        self.setFocusProxy(self.start)

        self.form.changed.connect(self._refresh)
        self.form.recipe.changed.connect(self._estimate)
        state.dataset_changed.connect(self._follow_dataset)
        FollowLabels(state, self, self.form.classes.list_classes)
        state.model_changed.connect(self._refresh)
        state.jobs.changed.connect(self._refresh)
        self._follow_dataset()

    def showEvent(self, event: QShowEvent) -> None:
        self._estimate()

    def train(self) -> None:
        state = self._state
        if not state.ready or self.form.lack() or not may_drop_model(state, self):
            return
        dataset, options, began = state.dataset, self.form.options(), time.monotonic()
        assert dataset is not None

        def work(progress: Progress) -> Model:
            return train(dataset, options, progress=progress)

        def keep(model: Model) -> None:
            self._curves_of = model
            state.set_model(model, "unsaved")
            state.notify(f"Trained in {duration(time.monotonic() - began)}")
            self.accuracy.measure()

        self._job = state.jobs.start("Training", work, keep)
        self._curves_of = None
        self.curves.start(with_lift=options.recipe.name == "fast")
        self._job.stepped.connect(self._follow_step)
        self._job.ended.connect(self._end)
        self._refresh()

    def _evaluate(self) -> None:
        self._state.workspace_requested.emit("Evaluate")
        if self._state.ready:
            self._runs.evaluate_model()

    def _follow_dataset(self) -> None:
        if self._state.dataset is not None:
            self.form.set_dataset(self._state.dataset)
        self._estimate()

    def _estimate(self) -> None:
        if self.isVisible() and not self.form.recipe.lack():
            self.cache.estimate(self.form.recipe.recipe())

    def _follow_step(self, step: Step) -> None:
        self.curves.add(step)
        if not step.warning:
            self.facts.setText(step.stage)
            self.bar.setRange(0, step.total)
            self.bar.setValue(step.done)

    def _end(self) -> None:
        self._job = None
        self._estimate()

    def _refresh(self) -> None:
        state, training, lack = self._state, self._job is not None, self.form.lack()
        self.lack.setText(lack)
        self.lack.setVisible(bool(lack))
        self.start.setEnabled(state.ready and not lack)
        self.form.setEnabled(not training)
        for widget in (self.start, self.cache):
            widget.setVisible(not training)
        for running in (self.stop, self.bar):
            running.setVisible(training)
        for offer in (self.accuracy, self.save, self.inspect, self.evaluate):
            offer.setVisible(not training and state.model is not None)
        self.heading.setText("Training…" if training else f"In use: {state.model_name}")
        if training:
            return
        self.facts.setText(describe(state.model) if state.model else "Choose the options and press Train.")
        if state.model is not self._curves_of or state.model is None:
            self._curves_of = state.model
            self.curves.show_model(state.model)
