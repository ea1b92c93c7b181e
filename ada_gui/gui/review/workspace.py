"""The Review workspace's rows in the menus."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from ada_gui.gui import dialogs
from ada_gui.gui.keys import Key
from ada_gui.gui.review.files import ReviewFiles
from ada_gui.gui.review.session import Session
from ada_gui.gui.state import State
from ada_gui.gui.workspace import Action, Workspace
from ada_gui.labels.decisions import Target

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
        state.audit_requested.connect(self.files.audit)

    def build(self) -> "ReviewView":
        from ada_gui.gui.review.view import ReviewView

        return ReviewView(self.session, self.files)

    def actions(self) -> list[Action]:
        return [*self._on_the_dataset(), *self._on_the_item(), *self._on_the_view()]

    def can_leave_dataset(self) -> bool:
        edits = self.state.edits
        edits.save_again()
        for review in edits.unsaved:
            text = f"The latest decisions could not be saved. {edits.save_error}"
            answer = dialogs.ask(self.window, "Unsaved Decisions", text, ["Save Elsewhere…", "Discard"])
            if answer is None or (answer != "Discard" and not self.files.save_review(review)):
                return False
        return True

    def _correct(self, target: Target) -> None:
        source = self.state.source
        self.then(lambda view: view.pick(target) if self.state.source is source else None)

    def _edit_selected(self) -> None:
        dataset, selection = self.state.dataset, self.state.selection
        assert dataset is not None and selection is not None and selection.annotation is not None
        self._correct(Target("box", int(dataset.annotations.keys[selection.annotation])))

    def _add_to_selected(self) -> None:
        """Offer a box in the middle of the picture, to be dragged into place."""
        dataset, selection = self.state.dataset, self.state.selection
        assert dataset is not None and selection is not None
        width, height = dataset.image_sizes[selection.image].tolist()
        box = (width // 4, height // 4, width - width // 4, height - height // 4)
        image = self.state.source_image(selection.image)
        self._correct(Target("box", self.state.edits.review.new_key(image, dataset.classes[0], box)))

    def _on_the_dataset(self) -> list[Action]:
        state, session, files = self.state, self.session, self.files

        def ready() -> bool:
            return state.ready and state.edits.ready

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
        def verdict(name: str, text: str, keys: str) -> Action:
            return self._local(
                "Edit", text, keys, "decide", lambda v: v.verdicts.give(name), lambda v: v.verdicts.can(name)
            )

        return [
            verdict("accept", "Accept the Suggestion", Key.ACCEPT),
            verdict("keep", "Keep as It Is", Key.KEEP),
            verdict("delete", "Delete", Key.DELETE),
            verdict("relabel", "Relabel…", Key.RELABEL),
            verdict("skip", "Skip", "S"),
            verdict("reopen", "Withdraw the Decision", Key.WITHDRAW),
            self._local(
                "Edit",
                "Draw a Box",
                Key.DRAW,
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
            self._local("View", "Next Item", Key.NEXT, "item", lambda v: v.place.step(1), in_detail),
            self._local("View", "Previous Item", Key.PREVIOUS, "item", lambda v: v.place.step(-1), in_detail),
            self._local(
                "View", "Whole Picture or Close Up", "F", "item", lambda v: v.detail.toggle_zoom(), in_detail
            ),
            self._local(
                "View",
                "This Box's Game",
                Key.GAME,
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
