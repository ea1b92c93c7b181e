"""The Review workspace's rows in the menus."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QWidget

from ada_gui.core.review import Target
from ada_gui.gui import dialogs
from ada_gui.gui.review.files import ReviewFiles
from ada_gui.gui.review.session import Session
from ada_gui.gui.state import State
from ada_gui.gui.widgets.empty import Offer
from ada_gui.gui.widgets.text import count
from ada_gui.gui.workspace import Action, Workspace

if TYPE_CHECKING:
    from ada_gui.gui.review.view import ReviewView


class ReviewWorkspace(Workspace["ReviewView"]):
    title = "Review"
    preload = ("ada_gui.workflows.review", "ada_gui.workflows.overview")

    def __init__(self, state: State, window: QWidget) -> None:
        super().__init__(state, window)
        self.session = Session(state)
        self.files = ReviewFiles(self.session, window, self.show)
        state.correction_requested.connect(self._correct)

    def build(self) -> "ReviewView":
        from ada_gui.gui.review.view import ReviewView

        return ReviewView(self.session, self.files)

    def actions(self) -> list[Action]:
        return [*self._on_the_dataset(), *self._on_the_item(), *self._on_the_view()]

    def notice_over(self, showing: Workspace[Any]) -> tuple[str, Offer] | None:
        if showing is self or not showing.needs_dataset or not self.session.corrections:
            return None
        corrections = count(self.session.corrections, "correction")
        text = f"This page uses the labels as they were read, without your {corrections} in Review."
        return text, ("Export and open the corrected dataset…", self.files.export_and_open)

    def can_leave_dataset(self) -> bool:
        self.session.save_again()
        for review in self.session.unsaved:
            text = f"The latest decisions could not be saved. {self.session.save_error}"
            answer = dialogs.ask(self.window, "Unsaved Decisions", text, ["Save Elsewhere…", "Discard"])
            if answer is None or (answer != "Discard" and not self.files.save_review(review)):
                return False
        return True

    def _correct(self, target: Target, *, new: bool = False) -> None:
        dataset = self.state.dataset
        self.then(lambda view: view.pick(target, new=new) if self.state.dataset is dataset else None)

    def _edit_selected(self) -> None:
        assert self.state.selection is not None and self.state.selection.annotation is not None
        self._correct(Target("annotation", self.state.selection.annotation))

    def _add_to_selected(self) -> None:
        """Offer a box in the middle of the picture, to be dragged into place."""
        dataset, selection = self.state.dataset, self.state.selection
        assert dataset is not None and selection is not None
        width, height = dataset.image_sizes[selection.image].tolist()
        box = (width // 4, height // 4, width - width // 4, height - height // 4)
        self._correct(Target("addition", selection.image, dataset.classes[0], box), new=True)

    def _on_the_dataset(self) -> list[Action]:
        state, session, files = self.state, self.session, self.files

        def ready() -> bool:
            return state.ready

        def loaded() -> bool:
            return session.queue is not None

        def labelled() -> bool:
            return loaded() and state.dataset is not None and bool(state.dataset.classes and state.selection)

        def selected() -> bool:
            return loaded() and state.selection is not None and state.selection.annotation is not None

        return [
            Action("File", "Export Corrected Dataset…", files.export, "Ctrl+Shift+X", loaded, group="export"),
            Action("File", "Save Audit Report…", files.save_report, "", loaded, group="export"),
            Action("File", "Save Review As…", files.save_review, "", loaded, group="export"),
            Action("File", "Import Review…", files.import_review, "", loaded, group="export"),
            Action("Dataset", "Audit", files.audit, "Ctrl+B", ready),
            Action("Dataset", "Open Findings…", files.open_findings, "", ready),
            Action("Dataset", "Overview", lambda: self.show().show_page("Overview"), "", loaded),
            Action("Dataset", "Edit the Selected Box", self._edit_selected, "", selected),
            Action("Dataset", "Add a Box to the Selected Image", self._add_to_selected, "", labelled),
            Action("Dataset/Compare With", "Annotation File…", files.compare_with_file, "", ready),
            Action("Dataset/Compare With", "Folder…", files.compare_with_folder, "", ready),
            Action("Dataset/Compare With", "Another Rater in This File…", files.compare_raters, "", ready),
            Action(
                "Dataset/Compare With",
                "Stop Comparing",
                session.show_last_audit,
                "",
                lambda: bool(session.comparison),
            ),
        ]

    def _on_the_item(self) -> list[Action]:
        history = self.session.history

        def verdict(name: str, text: str, keys: str) -> Action:
            return self._local(
                "Edit", text, keys, "decide", lambda v: v.verdicts.give(name), lambda v: v.verdicts.can(name)
            )

        return [
            Action("Edit", "Undo", self.session.undo, "Ctrl+Z", history.canUndo, local=True),
            Action("Edit", "Redo", self.session.redo, "Ctrl+Shift+Z; Ctrl+Y", history.canRedo, local=True),
            verdict("accept", "Accept the Suggestion", "A"),
            verdict("keep", "Keep as It Is", "K"),
            verdict("delete", "Delete", "D; Del"),
            verdict("relabel", "Relabel…", "R"),
            verdict("skip", "Skip", "S"),
            verdict("reopen", "Withdraw the Decision", "U"),
            self._local(
                "Edit",
                "Draw a Box",
                "N",
                "draw",
                lambda v: v.detail.toggle_drawing(),
                lambda v: v.detail.can_draw(),
            ),
        ]

    def _on_the_view(self) -> list[Action]:
        def turn(page: str, key: str) -> Action:
            return self._local("View", page, key, "page", lambda v: v.show_page(page), lambda v: True)

        def in_detail(view: "ReviewView") -> bool:
            return view.detail.isVisible()

        return [
            turn("Queue", "Q"),
            turn("Grid", "W"),
            turn("Overview", "E"),
            self._local("View", "Next Item", "]", "item", lambda v: v.place.step(1), in_detail),
            self._local("View", "Previous Item", "[", "item", lambda v: v.place.step(-1), in_detail),
            self._local(
                "View", "Whole Picture or Close Up", "F", "item", lambda v: v.detail.toggle_zoom(), in_detail
            ),
            self._local(
                "View",
                "This Box's Game",
                "G",
                "item",
                lambda v: v.detail.show_game(),
                lambda v: v.place.position is not None,
            ),
        ]

    def _local(
        self,
        menu: str,
        text: str,
        keys: str,
        group: str,
        run: Callable[["ReviewView"], object],
        enabled: Callable[["ReviewView"], bool],
    ) -> Action:
        return Action(
            menu, text, lambda: run(self.view), keys, lambda: enabled(self.view), local=True, group=group
        )
