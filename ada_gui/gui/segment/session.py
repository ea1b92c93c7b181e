"""What the Segment workspace has open, and the jobs that change it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from ada_gui.core.masks import MaskSet
from ada_gui.core.progress import Progress, warn
from ada_gui.core.resources import resource
from ada_gui.gui import dialogs
from ada_gui.gui.jobs import Jobs
from ada_gui.gui.model_saving import may_drop_unsaved, save_model_as
from ada_gui.gui.segment.forms import MapsForm, TrainForm
from ada_gui.gui.state import State
from ada_gui.gui.widgets.text import count
from ada_gui.workflows import segment as workflows
from ada_gui.workflows.segment.model import SUFFIX, Segmenter, TrainOptions, load_segmenter, save_segmenter

if TYPE_CHECKING:
    from ada_gui.solver.segment import Decoder
    from ada_gui.workflows.segment.outcome import Scores

MODEL_FILES = f"Segmentation models (*{SUFFIX});;All files (*)"
FILE_ACTIONS = ("open_folder", "open_sample", "open_model", "save_model")
"""These need not wait for another workspace's job."""
T = TypeVar("T")


class SegmentSession(QObject):
    changed = Signal()
    """The folder, the model or the scores."""

    def __init__(self, state: State, page: QWidget) -> None:
        super().__init__(page)
        self._state, self._page = state, page
        self.data: MaskSet | None = None
        self.model: Segmenter | None = None
        self.model_path: Path | None = None
        self.scores: Scores | None = None
        self.maps_folder: Path | None = None
        """Set while the scores are those of someone else's probability maps."""
        self.seen = 0
        """How many of the scored pictures the model learned from."""
        self.left_out = 0
        """How many of the folder's pictures are not scored, because the model learned from them."""
        self.running: list[str] = []
        """The titles of this workspace's own jobs."""
        self.decoder: Decoder = "best"
        self.changed.connect(state.changed)

    def can(self, action: str) -> bool:
        needs = {
            "train": self.data is not None and any(self.data.masks),
            "segment": self.data is not None and self.model is not None,
            "save_model": self.model is not None,
            "export": self.scores is not None,
        }
        waits = bool(self.running) or (self._state.jobs.busy and action not in FILE_ACTIONS)
        return not waits and needs.get(action, True)

    def open_folder(self, path: Path | None = None) -> None:
        def work(progress: Progress) -> MaskSet:
            data = workflows.open_masks(folder, progress=progress)
            for problem in data.problems:
                warn(progress, f"{problem.file}: {problem.message}")
            return data

        if self.running:
            self._state.notify(f"Another folder can be opened once “{self.running[0]}” has ended.")
        elif chosen := path or dialogs.choose_folder(
            self._page, "Open a VOC folder, or one with images and masks"
        ):
            folder = chosen
            self._start(
                "Opening pictures", work, lambda data: self._set(data=data, scores=None), self._state.io
            )

    def open_sample(self) -> None:
        self.open_folder(resource("sample"))

    def train(self) -> None:
        if self.may_drop_model():
            assert self.data is not None
            TrainForm(self._page, self.data, self._train).open()

    def _train(self, data: MaskSet, options: TrainOptions) -> None:
        def trained(model: Segmenter) -> None:
            self._set(model=model, model_path=None, scores=None)
            self.segment()

        self._start(
            "Training", lambda progress: workflows.train_segmenter(data, options, progress=progress), trained
        )

    def open_model(self) -> None:
        if self.may_drop_model() and (path := dialogs.choose_file(self._page, "Open a model", MODEL_FILES)):
            self._start(
                "Opening the model",
                lambda _: load_segmenter(path),
                lambda model: self._set(model=model, model_path=path, scores=None),
                self._state.io,
            )

    def save_model(self) -> bool:
        assert self.model is not None
        write = partial(save_segmenter, self.model)
        if path := save_model_as(self._state, self._page, f"model{SUFFIX}", MODEL_FILES, write):
            self._set(model_path=path)
        return path is not None

    def may_drop_model(self) -> bool:
        saved = self.model is None or self.model_path is not None
        return saved or may_drop_unsaved(self._page, "The segmentation model", self.save_model)

    def segment(self, *, unseen_only: bool = False) -> None:
        model, data = self.model, self.data
        assert model is not None and data is not None

        def work(progress: Progress) -> dict[str, Any]:
            chosen = data.subset(workflows.unseen_pictures(model, data)) if unseen_only else data
            corpus = workflows.segment(model, chosen, progress=progress)
            seen = len(corpus.data) - len(workflows.unseen_pictures(model, corpus.data))
            scores = workflows.score(corpus, progress=progress)
            return {"scores": scores, "seen": seen, "left_out": len(data) - len(chosen)}

        self._start("Segmenting", work, lambda found: self._set(**found, maps_folder=None))

    def decode_maps(self) -> None:
        MapsForm(self._page, self.data, self._decode_maps).open()

    def _decode_maps(self, folder: Path, options: dict[str, Any]) -> None:
        self._start(
            "Decoding",
            lambda progress: workflows.score(
                workflows.segment_maps(folder, **options, progress=progress), progress=progress
            ),
            lambda scores: self._set(scores=scores, seen=0, left_out=0, maps_folder=folder),
        )

    def export(self) -> None:
        assert self.scores is not None
        corpus, decoder = self.scores.corpus, self.decoder
        if out := dialogs.choose_save(self._page, "Name a new folder for the masks", f"masks-{decoder}"):
            self._start(
                "Exporting masks",
                lambda progress: workflows.export_masks(corpus, out, decoder, progress=progress),
                lambda _: self._state.notify(f"Wrote {count(len(corpus.data), 'mask')} to {out}"),
            )

    def _start(
        self, title: str, work: Callable[[Progress], T], done: Callable[[T], object], jobs: Jobs | None = None
    ) -> None:
        def end() -> None:
            self.running.remove(title)
            self.changed.emit()

        self.running.append(title)
        (jobs or self._state.jobs).start(title, work, done).ended.connect(end)
        self.changed.emit()

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            setattr(self, name, value)
        self.changed.emit()
