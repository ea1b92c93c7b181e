"""The Segment tab and its menu rows."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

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
        def row(menu: str, text: str, name: str, shortcut: str = "") -> Action:
            def run() -> None:
                getattr(self.view.desk, name)()

            return Action(
                menu, text, run, shortcut, lambda: self.view.desk.can(name), local=True, group="segment"
            )

        def turn(text: str, run: Callable[[], object], shortcut: str) -> Action:
            return Action(
                "View",
                text,
                run,
                shortcut,
                lambda: self.view.desk.scores is not None,
                local=True,
                group="segment",
            )

        return [
            row("File", "Open Pictures and Masks…", "open_folder", "Shift+O"),
            row("File", "Export Masks…", "export", "Shift+E"),
            row("Model", "Train Segmentation Model…", "train", "Shift+T"),
            row("Model", "Open Segmentation Model…", "open_model", "Shift+M"),
            row("Model", "Save Segmentation Model…", "save_model", "Ctrl+S"),
            row("Evaluate", "Segment Pictures", "segment", "Ctrl+Return"),
            row("Evaluate", "Decode Probability Maps…", "decode_maps", "Shift+P"),
            turn("Next Decoder", lambda: self.view.next_decoder(), "D"),
            turn("Fewer Flips", lambda: self.view.move_slider(-5), "["),
            turn("More Flips", lambda: self.view.move_slider(5), "]"),
            turn("Show or Hide Flips", lambda: self.view.panes.show_flips.toggle(), "F"),
        ]

    def open_own_folder(self, folder: Path | None) -> None:
        self.view.desk.open_folder(folder)

    def can_quit(self) -> bool:
        return self.built is None or self.built.desk.may_drop_model()
