"""The Review workspace's rows in the menus."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from ada_gui.gui import dialogs
from ada_gui.gui.keys import Key
from ada_gui.gui.review.files import ReviewFiles
from ada_gui.gui.review.session import ReviewSession
from ada_gui.gui.state import State
from ada_gui.gui.workspace import Action, Workspace

if TYPE_CHECKING:
    from ada_gui.gui.review.view import ReviewView


class ReviewWorkspace(Workspace["ReviewView"]):
    title = "Review"
    preload = ("ada_gui.workflows.review", "ada_gui.workflows.overview")

    def __init__(self, state: State, window: QWidget) -> None:
        super().__init__(state, window)
        self.session = ReviewSession(state)
        self.files = ReviewFiles(self.session, window, self.show)
        state.audit_requested.connect(self.files.audit)
        state.boxes_requested.connect(lambda *asked: self.then(lambda view: view.show_boxes(*asked)))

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

    def _on_the_dataset(self) -> list[Action]:
        state, session, files = self.state, self.session, self.files

        def ready() -> bool:
            return state.ready and state.edits.ready

        def loaded() -> bool:
            return session.queue is not None

        return [
            Action("File", "Export Corrected Dataset…", files.export, "Ctrl+Shift+X", loaded, group="export"),
            Action("File", "Save Audit Report…", files.save_report, "", loaded, group="export"),
            Action("File", "Save Review As…", files.save_review, "", loaded, group="export"),
            Action("File", "Import Review…", files.import_review, "", loaded, group="export"),
            Action("Dataset", "Audit", files.audit, "Ctrl+B", ready),
            Action("Dataset", "Open Findings…", files.open_findings, "", ready),
            Action("Dataset", "Charts", lambda: self.show().show_page("Charts"), "", loaded),
            Action("Dataset/Compare With", "Annotation File…", files.compare_with_file, "", ready),
            Action("Dataset/Compare With", "Folder…", files.compare_with_folder, "", ready),
            Action("Dataset/Compare With", "Another Rater in This File…", files.compare_raters, "", ready),
            Action(
                "Dataset/Compare With",
                "Stop Comparing",
                session.show_last_audit,
                "",
                lambda: bool(session.comparison),
                why="Nothing is being compared.",
            ),
        ]

    def _on_the_item(self) -> list[Action]:
        def verdict(name: str, text: str, keys: str) -> Action:
            def give(view: "ReviewView") -> None:
                if name == "delete" and view.detail.isVisible() and not view.detail.allow_delete():
                    self.state.notify("Nothing was deleted, as the queue had only just come to this picture.")
                else:
                    view.verdicts.give(name)

            return self._local("Edit", text, keys, "decide", give, lambda v: v.verdicts.can(name))

        return [
            verdict("accept", "Accept the Suggestion", Key.ACCEPT),
            verdict("keep", "Keep as It Is", Key.KEEP),
            verdict("delete", "Delete", Key.DELETE),
            verdict("relabel", "Relabel…", Key.RELABEL),
            verdict("skip", "Skip", "S"),
            verdict("reopen", "Withdraw the Decision", Key.WITHDRAW),
        ]

    def _on_the_view(self) -> list[Action]:
        def turn(page: str, key: str) -> Action:
            return self._local("View", page, key, "page", lambda v: v.show_page(page), lambda v: True)

        def step(text: str, key: str, by: int) -> Action:
            return self._local("View", text, key, "step", lambda v: v.listing.step(by), has_item)

        def edit(menu: str, text: str, key: str, draw: bool) -> Action:
            why = "Choose an item first, and stop comparing raters."
            return self._local(
                menu,
                text,
                key,
                "item",
                lambda v: (v.pattern if v.pattern.isVisible() else v.detail).edit(draw=draw),
                lambda v: v.detail.can_edit(),
                why,
            )

        def key_of(view: "ReviewView") -> int | None:
            return None if (item := view.listing.item) is None else item.key

        def has_item(view: "ReviewView") -> bool:
            return view.listing.position is not None and view.page != "Charts"

        return [
            turn("Queue", "Q"),
            turn("Grid", "W"),
            turn("Charts", "E"),
            step("Next Item", Key.NEXT, 1),
            step("Previous Item", Key.PREVIOUS, -1),
            edit("Edit", "Draw a Box", Key.DRAW, True),
            edit("View", "Whole Picture, in the Editor", Key.EDITOR, False),
            self._local(
                "View", "This Box's Game", Key.GAME, "item", lambda v: v.detail.show_game(), has_item
            ),
            self._local(
                "View",
                "Find Similar Boxes",
                Key.SIMILAR,
                "item",
                lambda v: self.state.similar_requested.emit(key_of(v)),
                lambda v: has_item(v) and key_of(v) is not None,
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
        why: str = "No item that it applies to is chosen.",
    ) -> Action:
        return Action(
            menu,
            text,
            lambda: run(self.view),
            keys,
            lambda: enabled(self.view),
            local=True,
            group=group,
            why=why,
            repeats=group == "step",
        )
