"""The Split dialog: the counts by class come first, and the split is then one step that can be undone."""

from collections.abc import Sequence

from PySide6.QtWidgets import QProgressBar, QWidget

from ada_gui.core.arrays import Indices
from ada_gui.core.dataset import Dataset
from ada_gui.core.progress import Progress, Step
from ada_gui.core.splits import ROLES, splits_by_image
from ada_gui.gui.class_colors import class_colors
from ada_gui.gui.jobs import Failure, fraction_done
from ada_gui.gui.overview.counts import Counts
from ada_gui.gui.state import State
from ada_gui.gui.widgets.dialog import Dialog
from ada_gui.gui.widgets.fields import whole_number
from ada_gui.gui.widgets.layout import row
from ada_gui.gui.widgets.text import Label, count
from ada_gui.labels.moving import move_images
from ada_gui.labels.review import Plan
from ada_gui.workflows.contents import Contents, contents
from ada_gui.workflows.health import missing_classes
from ada_gui.workflows.split import DEFAULT_SHARES, split_dataset, whole_scenes


def move_pictures(state: State, source_images: Indices, homes: Sequence[tuple[str, ...]]) -> None:
    """Give each picture these splits, in one step."""
    review, snapshot = state.edits.review, state.edits.snapshot()

    def work(_: Progress) -> Plan:
        return snapshot.plan(move_images(snapshot, dict(zip(source_images.tolist(), homes, strict=True))))

    def record(plan: Plan) -> None:
        if state.edits.reviews.get(None) is review:
            state.edits.record(plan, review)
            state.notify(
                f"Moved {count(len(plan), 'picture')}. Export the dataset to have the new splits in files."
            )

    state.io.start("Moving pictures", work, record)


class SplitDialog(Dialog):
    def __init__(self, state: State, window: QWidget) -> None:
        state.show_source(False)
        assert state.dataset is not None
        self._state, self._dataset, self._pictures = state, state.dataset, state.source_images
        self._scenes: list[str] | None = None
        self._warning = ""
        self.divided: Dataset | None = None
        self.shares = [
            whole_number(share, 0, 100, f"The size of {role}", 5)
            for role, share in zip(ROLES, DEFAULT_SHARES, strict=True)
        ]
        self.seed = whole_number(0, 0, 999_999, "Another seed gives another split")
        self.counts, self.bar, self.note = (
            Counts(),
            QProgressBar(textVisible=False),
            Label("", "muted", wrap=True),
        )
        fields = [
            part for role, field in zip(ROLES, self.shares, strict=True) for part in (Label(role), field)
        ]
        words = "Each class is spread over the splits, and copies and frames of one scene stay together."
        super().__init__(
            window,
            "Split",
            Label(words, wrap=True),
            row(*fields, None, Label("Seed"), self.seed),
            (self.counts, 1),
            self.bar,
            self.note,
            confirm="Split",
            size=(600, 460),
        )
        for field in self.shares:
            field.setSuffix(" %")
        for field in (*self.shares, self.seed):
            field.valueChanged.connect(self._divide)
        self.confirm.setEnabled(False)
        self.accepted.connect(self._apply)
        self._lane = state.lane(self)
        self._lane.stepped.connect(self._report)
        dataset = self._dataset
        self._lane.request(
            lambda progress: whole_scenes(dataset, progress), self._keep, on_error=self._refuse
        )

    def _report(self, step: Step) -> None:
        if step.warning:
            self._warning = step.warning
        else:
            self.note.setText(f"{step.stage}…")
            self.bar.setValue(round(100 * (fraction_done(step) or 0)))

    def _keep(self, scenes: list[str]) -> None:
        self._scenes = scenes
        self.bar.hide()
        self._divide()

    def _divide(self) -> None:
        dataset, scenes, seed = self._dataset, self._scenes, self.seed.value()
        shares = [field.value() for field in self.shares]

        def work(_: Progress) -> tuple[Dataset, Contents, list[str]]:
            divided = split_dataset(dataset, shares, seed=seed, scenes=scenes)
            return divided, contents(divided), [each.words for each in missing_classes(divided)]

        if scenes is not None:
            self.confirm.setEnabled(False)
            self._lane.request(work, lambda result: self._show(*result), on_error=self._refuse)

    def _show(self, divided: Dataset, counted: Contents, lacks: list[str]) -> None:
        self.divided = divided
        self.counts.show_contents(counted, class_colors(self._state))
        scenes = f"{count(len(divided.images), 'picture')} in {count(len(set(self._scenes or ())), 'scene')}."
        self.note.setText(" ".join(filter(None, (scenes, self._warning, *lacks))))
        self.confirm.setEnabled(True)

    def _refuse(self, failure: Failure) -> None:
        self.counts.show_contents(None, {})
        self.note.setText(failure.message)

    def _apply(self) -> None:
        if self.divided is not None:
            move_pictures(
                self._state, self._pictures, splits_by_image(self.divided.splits, len(self._pictures))
            )
