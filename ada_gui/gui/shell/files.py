"""The File menu: opening datasets and detections."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QMenu, QWidget

from ada_gui.core.detections import Detections
from ada_gui.core.errors import AdaError, explain
from ada_gui.core.progress import Progress
from ada_gui.core.resources import resource
from ada_gui.gui import dialogs
from ada_gui.gui.shell.menus import LAST_GROUP
from ada_gui.gui.shell.recent import clear_recent, note_recent, recent_datasets
from ada_gui.gui.shell.saving import Saving
from ada_gui.gui.state import State
from ada_gui.gui.widgets.text import count, literal
from ada_gui.gui.workspace import Action, Workspace

if TYPE_CHECKING:
    from ada_gui.labels.review import Review

LABEL_FILES = "Labels (*.json *.xml *.yaml *.yml *.csv *.tsv *.txt *.data *.jsonl *.ndjson);;All files (*)"


def import_detections(
    state: State, parent: QWidget, path: Path | None = None, *, folder: bool = False
) -> None:
    """Ask for another detector's results, unless `path` names them, and put them in `state.detections`."""
    title = "Import Detections"
    if path is None and folder:
        path = dialogs.choose_folder(parent, title)
    elif path is None:
        path = dialogs.choose_file(
            parent, title, "Detections (*.json *.csv *.tsv *.txt *.jsonl);;All files (*)"
        )
    dataset, source = state.dataset, state.source
    if path is None or dataset is None:
        return

    def read(progress: Progress) -> Detections:
        from ada_gui.formats import read_detections

        return read_detections(path, dataset)

    def keep(detections: Detections) -> None:
        if state.source is source:
            state.set_detections(detections, path, dataset)
            state.add_problems(detections.problems)
            unmatched = f"; {detections.unmatched:,} match no image or class" if detections.unmatched else ""
            state.notify(f"Imported {count(len(detections), 'detection')}{unmatched}")

    state.io.start(f"Reading {path.name}", read, keep)


class Files(Workspace[QWidget]):
    def __init__(
        self,
        state: State,
        window: QWidget,
        can_leave: Callable[[], bool],
        showing: Callable[[], Workspace[Any] | None],
    ) -> None:
        super().__init__(state, window)
        self._can_leave, self._showing = can_leave, showing
        state.reload_requested.connect(self.reload)
        state.pictures_requested.connect(self.locate_pictures)
        self._saving = Saving(state, window, lambda: self.picture_folder)
        self.picture_folder: Path | None = None
        """The one that the user named for the open dataset, if any."""

    def actions(self) -> list[Action]:
        state, window = self.state, self.window

        def is_open() -> bool:
            return state.dataset is not None

        return [
            Action("File", "Open Folder…", self.choose_folder, "Ctrl+O"),
            Action("File", "Open Annotation File…", self.choose_file, "Ctrl+Shift+O"),
            Action("File/Open Recent", "Clear the List", clear_recent),
            Action("File", "Open Sample", self.open_sample),
            Action("File", "Locate Picture Folder…", self.locate_pictures, enabled=is_open),
            Action("File", "Close Dataset", self.close_dataset, "Ctrl+W", is_open),
            *self._saving.actions(),
            *(
                Action("File/Import Detections", text, run, shortcut, enabled, group="detections")
                for text, run, shortcut, enabled in (
                    ("COCO Results…", lambda: import_detections(state, window), "Ctrl+I", is_open),
                    ("YOLO Folder…", lambda: import_detections(state, window, folder=True), "", is_open),
                    (
                        "Forget Them",
                        lambda: state.set_detections(None),
                        "",
                        lambda: bool(state.detections_path),
                    ),
                )
            ),
            Action("File", "Quit", window.close, "Ctrl+Q", group=LAST_GROUP),
        ]

    def choose_folder(self) -> None:
        if (page := self._showing()) and not page.needs_dataset:
            page.open_own_folder(None)
        elif path := dialogs.choose_folder(self.window, "Open a Dataset or a Folder of Photos"):
            self.open(path)

    def choose_file(self) -> None:
        if path := dialogs.choose_file(self.window, "Open an Annotation File", LABEL_FILES):
            self.open(path)

    def open_sample(self) -> None:
        self.open(resource("sample"))

    def locate_pictures(self) -> None:
        folder = dialogs.choose_folder(self.window, "Where Are the Pictures?")
        if folder and self.state.dataset is not None:
            self.open(self.state.dataset.source, folder)

    def reload(self) -> None:
        if self.state.source is not None:
            self.open(self.state.source.source, self.picture_folder, again=True)

    def open_dropped(self, path: Path, landing: str) -> None:
        if (page := self._showing()) and not page.needs_dataset and path.is_dir():
            page.open_own_folder(path)
        else:
            self.open(path, page=landing)

    def open(self, path: Path, images: Path | None = None, *, again: bool = False, page: str = "") -> None:
        """The dataset in use stays, with its running job, until the new one has been read.

        It lands on this `page`, or else on the overview; the same dataset, opened anew, stays where it was.
        """
        asked_from, source = self._showing(), self.state.source
        stays = (
            source is not None
            and source.source == path
            and (again or not asked_from or asked_from.needs_dataset)
        )

        def read(progress: Progress) -> tuple["Review", str]:
            from ada_gui.formats import open_dataset
            from ada_gui.labels.review import Review, open_review

            dataset = open_dataset(path, images=images, progress=progress)
            try:
                review, load_error = open_review(dataset), ""
            except (AdaError, OSError) as error:
                review, load_error = Review(dataset), explain(error) or str(error)
            review.prepare()
            return review, load_error

        def keep(opened: tuple["Review", str]) -> None:
            if (again and not self.state.edits.unsaved) or self._can_leave():
                note_recent(path, images)
                self.picture_folder = images
                lands = self._showing() in (asked_from, None)
                self.state.open(*opened, again=again)
                self.state.edits.refresh()  # Decisions can be made while the files are read.
                if page or (lands and not stays):
                    self.state.workspace_requested.emit(page or "Overview")

        self.state.io.start(f"Opening {path.name}", read, keep)

    def close_dataset(self) -> None:
        if self._can_leave():
            self.state.open(None)

    def list_recent(self, menu: QMenu) -> None:
        """Refill the Open Recent menu above its last row."""
        *stale, clear = menu.actions()
        for item in stale:
            menu.removeAction(item)
            item.deleteLater()
        menu.removeAction(clear)
        for path, images in recent_datasets():
            menu.addAction(literal(str(path)), partial(self.open, path, images))
        menu.addSeparator()
        menu.addAction(clear)
