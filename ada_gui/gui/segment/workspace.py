"""The Segment tab and its menu rows."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ada_gui.gui.keys import Key
from ada_gui.gui.workspace import Action, Workspace

if TYPE_CHECKING:
    from ada_gui.gui.segment.view import SegmentView


class SegmentWorkspace(Workspace["SegmentView"]):
    title = "Segment"
    needs_dataset = False
    preload = ("ada_gui.workflows.segment.model",)

    def build(self) -> "SegmentView":
        from ada_gui.gui.segment.view import SegmentView

        return SegmentView(self.state)

    def actions(self) -> list[Action]:
        def row(menu: str, text: str, name: str, shortcut: str, needs: str = "") -> Action:
            def run() -> None:
                getattr(self.view.session, name)()

            def can() -> bool:
                return self.view.session.can(name)

            why = f"It needs {needs}, and no job running." if needs else ""
            return Action(menu, text, run, shortcut, can, local=True, group="segment", why=why)

        def turn(text: str, run: Callable[[], object], shortcut: str) -> Action:
            def scored() -> bool:
                return self.view.session.scores is not None

            why = "Segment some pictures first."
            return Action(
                "View", text, run, shortcut, scored, local=True, group="segment", why=why, repeats=True
            )

        return [
            row("File", "Open Pictures and Masks…", "open_folder", "Shift+O"),
            row("File", "Export Masks…", "export", "Shift+E", "segmented pictures"),
            row("Model", "Train Segmentation Model…", "train", "Shift+T", "pictures with masks"),
            row("Model", "Open Segmentation Model…", "open_model", "Shift+M"),
            row("Model", "Save Segmentation Model…", "save_model", "Shift+S", "a segmentation model"),
            row(
                "Evaluate", "Segment Pictures", "segment", "Ctrl+Return", "pictures and a segmentation model"
            ),
            row("Evaluate", "Decode Probability Maps…", "decode_maps", "Shift+P"),
            turn("Next Decoder", lambda: self.view.next_decoder(), Key.NEXT_VIEW),
            turn("Fewer Flips", lambda: self.view.move_slider(-5), Key.STEP_BACK),
            turn("More Flips", lambda: self.view.move_slider(5), Key.STEP_ON),
            turn("Show or Hide Flips", lambda: self.view.panes.show_flips.toggle(), Key.FIRST_LAYER),
        ]

    def open_own_folder(self, folder: Path | None) -> None:
        self.view.session.open_folder(folder)

    def can_quit(self) -> bool:
        return self.built is None or self.built.session.may_drop_model()
