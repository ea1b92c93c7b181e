"""The Editor's tab and menu rows."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMenu, QWidget

from ada_gui.gui.keys import Key
from ada_gui.gui.state import EditRequest, State
from ada_gui.gui.workspace import Action, Workspace

if TYPE_CHECKING:
    from ada_gui.gui.editor.view import EditorView

Command = Callable[["EditorView"], object]


class Need(NamedTuple):
    is_met: Command
    why: str


NOTHING = Need(lambda view: True, "")
PICTURE = Need(
    lambda view: view.session.image and view.session.state.edits.ready,
    "It needs a picture, and a review that can be read.",
)
BOXES = Need(lambda view: view.session.visible, "This picture shows no box.")
SELECTION = Need(lambda view: view.session.selected_rows, "Select a box first.")
ANY_SELECTION = Need(lambda view: view.session.selected, SELECTION.why)
CHANGEABLE = Need(lambda view: view.session.selected_rows or view.session.selected_proposals, SELECTION.why)
FINDINGS = Need(lambda view: view.open_questions, "This picture has no open finding or proposal.")
FINDING = Need(
    lambda view: view.session.selected_hints or view.session.selected_proposals,
    "Select a box that has a finding, or a proposal, first.",
)
WORK = Need(lambda view: PICTURE.is_met(view) and view.session.has_work, "Every picture is done.")
DONE = Need(lambda view: PICTURE.is_met(view) and not view.session.is_open, "This picture is not done.")
NEWS = Need(lambda view: view.proposer.knows_more, "It has learned nothing since these were proposed.")
BULK = Need(
    lambda view: WORK.is_met(view) and view.labelling.bulk.isEnabled() and view.session.state.ready,
    "It needs a picture that is done and one that is not, and no other job running.",
)
COPY = Need(lambda view: view.session.has_copy and PICTURE.is_met(view), "Copy some boxes first.")
HIDDEN = Need(lambda view: view.session.hidden, "No class is hidden.")
NEXT = Need(lambda view: view.session.neighbour(1) is not None, "This is the last picture.")
PREVIOUS = Need(lambda view: view.session.neighbour(-1) is not None, "This is the first picture.")
ORIGIN = Need(lambda view: view.origin, "No other page sent you here.")

EDIT_ROWS: dict[str, list[tuple[str, str, Command, Need]]] = {
    "draw": [
        ("Draw a Box", Key.DRAW, lambda view: view.drawing.toggle(), PICTURE),
        ("Keep Drawing Boxes", "Shift+N", lambda view: view.drawing.toggle(stay_on=True), PICTURE),
        ("Class of New Boxes…", "C", lambda view: view.drawing.choose_class(), PICTURE),
    ],
    "change": [
        ("Relabel…", Key.RELABEL, lambda view: view.drawing.relabel(), CHANGEABLE),
        ("Delete", Key.DELETE, lambda view: view.session.delete(), CHANGEABLE),
        ("Cut", "Ctrl+X", lambda view: view.session.cut(), SELECTION),
        ("Copy", "Ctrl+C", lambda view: view.session.copy(), SELECTION),
        ("Paste", "Ctrl+V", lambda view: view.session.paste(), COPY),
        ("Select All", "Ctrl+A", lambda view: view.session.select(view.boxes.keys), BOXES),
    ],
    "findings": [
        ("Accept the Suggestion", Key.ACCEPT, lambda view: view.session.accept(), FINDING),
        ("Keep as It Is", Key.KEEP, lambda view: view.session.reject(), FINDING),
        ("Withdraw This Picture's Edits", "Shift+U", lambda view: view.session.revert(), PICTURE),
    ],
    "labelling": [
        ("Accept the Picture and Go On", "Space", lambda view: view.labelling.finish(), WORK),
        ("Mark as Not Done", "Shift+Space", lambda view: view.session.reopen(), DONE),
        ("Propose and Snap, or Stop", "P", lambda view: view.proposer.toggle(), WORK),
        ("Propose Again", "Ctrl+P", lambda view: view.proposer.propose_again(), NEWS),
        ("Accept in Bulk…", "Shift+A", lambda view: view.labelling.review_in_bulk(), BULK),
    ],
}
VIEW_ROWS: dict[str, list[tuple[str, str, Command, Need]]] = {
    "step": [
        ("Next Picture", Key.NEXT, lambda view: view.session.step(1), NEXT),
        ("Previous Picture", Key.PREVIOUS, lambda view: view.session.step(-1), PREVIOUS),
        ("Next Box", Key.NEXT_BOX, lambda view: view.step_box(1, view.boxes.keys), BOXES),
        ("Previous Box", Key.PREVIOUS_BOX, lambda view: view.step_box(-1, view.boxes.keys), BOXES),
        ("Next Finding", "J", lambda view: view.step_box(1, view.open_questions), FINDINGS),
        ("Previous Finding", "Shift+J", lambda view: view.step_box(-1, view.open_questions), FINDINGS),
    ],
    "show": [
        ("Zoom to the Box", Key.ZOOM_TO_BOX, lambda view: view.zoom_to_selected(), ANY_SELECTION),
        ("Fit Picture", Key.FIT, lambda view: view.canvas.fit(), NOTHING),
        ("Hide the Selected Classes", "H", lambda view: view.session.hide_selected(), SELECTION),
        ("Show All Classes", "Shift+H", lambda view: view.session.hide_classes(()), HIDDEN),
        ("Show or Hide Names", "L", lambda view: view.toggle_names(), NOTHING),
    ],
    "tones": [
        ("Brighter", "Ctrl+Up", lambda view: view.tones.adjust(brightness=2), NOTHING),
        ("Darker", "Ctrl+Down", lambda view: view.tones.adjust(brightness=-2), NOTHING),
        ("More Contrast", "Ctrl+Right", lambda view: view.tones.adjust(contrast=2), NOTHING),
        ("Less Contrast", "Ctrl+Left", lambda view: view.tones.adjust(contrast=-2), NOTHING),
        ("As It Is", "Shift+B", lambda view: view.tones.reset(), NOTHING),
    ],
    "leave": [
        ("This Box's Game", Key.GAME, lambda view: view.session.show_game(), SELECTION),
        ("Find Similar Boxes", Key.SIMILAR, lambda view: view.session.find_similar(), SELECTION),
        ("Back to the Last Page", Key.EDITOR, lambda view: view.go_back(), ORIGIN),
    ],
}
SUBMENUS = {"tones": "View/Brightness and Contrast"}
REPEATING = ("step", "tones")


class EditorWorkspace(Workspace["EditorView"]):
    title = "Editor"
    plots = False
    preload = ("ada_gui.workflows.review", "ada_gui.workflows.proposing.whole")

    def __init__(self, state: State, window: QWidget) -> None:
        super().__init__(state, window)
        state.editing_requested.connect(self._open)

    def build(self) -> "EditorView":
        from ada_gui.gui.editor.view import EditorView

        view = EditorView(self.state)
        view.canvas.menu_requested.connect(self._show_menu)
        return view

    def actions(self) -> list[Action]:
        return [
            self._action(menu, group, *row)
            for menu, groups in (("Edit", EDIT_ROWS), ("View", VIEW_ROWS))
            for group, rows in groups.items()
            for row in rows
        ]

    def _action(self, menu: str, group: str, text: str, keys: str, run: Command, need: Need) -> Action:
        return Action(
            SUBMENUS.get(group, menu),
            text,
            lambda: run(self.view),
            keys,
            lambda: bool(need.is_met(self.view)),
            local=True,
            group=group,
            why=need.why,
            repeats=group in REPEATING,
        )

    def _open(self, request: EditRequest) -> None:
        self.state.select(request.image)
        self.show().open(request)

    def _show_menu(self, place: QPoint) -> None:
        """Whatever can be done to the selection."""
        menu = QMenu(self.view)
        menu.aboutToHide.connect(menu.deleteLater)
        for rows in (*EDIT_ROWS.values(), *VIEW_ROWS.values()):
            for text, keys, run, need in rows:
                if need in (SELECTION, CHANGEABLE, FINDING, COPY, HIDDEN) and need.is_met(self.view):
                    menu.addAction(f"{text}\t{keys.partition(';')[0]}", partial(run, self.view))
            menu.addSeparator()
        if not menu.isEmpty():
            menu.popup(place)
