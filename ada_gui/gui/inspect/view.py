"""Inspect's page: the image list, the picture and the game."""

from pathlib import Path

from PySide6.QtCore import QPoint
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from ada_gui.core.arrays import Vector
from ada_gui.core.files import write_bytes
from ada_gui.gui import dialogs
from ada_gui.gui.inspect.game_panel import GamePanel
from ada_gui.gui.inspect.image_list import ImageList
from ada_gui.gui.inspect.session import InspectSession
from ada_gui.gui.inspect.stage import Stage
from ada_gui.gui.state import State
from ada_gui.gui.widgets.layout import column, splitter
from ada_gui.gui.widgets.rendering import png_of, svg_of
from ada_gui.workflows.inspect.ambiguity import measure_ambiguity
from ada_gui.workflows.inspect.export import save_game

EXPORT_SCALE = 2


class InspectView(QWidget):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._menu_facts = (False, False)
        self.session = InspectSession(state, self)
        self.images, self.stage, self.panel = ImageList(state), Stage(self.session), GamePanel(self.session)
        panes = splitter("inspect", (self.images, 240), (self.stage, 635), (self.panel, 465))
        panes.setStretchFactor(2, 1)
        self.setLayout(column(panes, margin=8))
        self.setFocusProxy(self.images)
        self.images.ambiguity_wanted.connect(self.measure_ambiguity)
        self.session.swept.connect(self._prefetch)
        self.session.changed.connect(self._refresh_actions)
        state.model_changed.connect(self._forget_ambiguity)

    def showEvent(self, event: QShowEvent) -> None:
        self.session.set_active(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.session.set_active(False)

    def measure_ambiguity(self) -> None:
        state, dataset, model = self._state, self._state.dataset, self._state.model
        if dataset is None or model is None or state.jobs.busy:
            state.notify("Ambiguity can be measured once there is a model and no other job is running.")
            return

        source = state.source

        def keep(ambiguity: Vector) -> None:
            if state.model is model and state.source is source:
                self.images.measured = ambiguity
                state.set_ambiguity(ambiguity, dataset)

        state.jobs.start(
            "Measuring ambiguity", lambda progress: measure_ambiguity(model, dataset, progress=progress), keep
        )

    def export_game(self) -> None:
        game, image = self.session.game, self.session.image
        if game is None or image is None:
            return
        filters = "Arrays (*.npz);;PDF figure (*.pdf);;PNG figure (*.png);;SVG figure (*.svg)"
        if path := dialogs.choose_save(self, "Export the Game", f"{Path(image.path).stem}-game.npz", filters):
            self._state.io.start(
                f"Saving {path.name}",
                lambda _: save_game(game, image, path),
                lambda _: self._state.notify(f"Saved {path}"),
            )

    def export_view(self) -> None:
        if self.session.image is None:
            return
        name = f"{Path(self.session.image.path).stem}-view.png"
        if path := dialogs.choose_save(self, "Export the View", name, "PNG (*.png);;SVG (*.svg)"):
            area = self.rect().adjusted(self.stage.mapTo(self, QPoint()).x() - 8, 0, 0, 0)
            data = svg_of(self, area) if path.suffix.lower() == ".svg" else png_of(self, area, EXPORT_SCALE)
            self._state.io.start(
                f"Saving {path.name}",
                lambda _: write_bytes(path, data),
                lambda _: self._state.notify(f"Saved {path}"),
            )

    def _refresh_actions(self) -> None:
        """The menus care about two things only, and refreshing them at each move would slow a drag."""
        facts = (self.session.game is not None, self.session.moved_box is not None)
        if facts != self._menu_facts:
            self._menu_facts = facts
            self._state.changed.emit()

    def _prefetch(self) -> None:
        if self._state.dataset is not None and (image := self.images.neighbour(1)) is not None:
            self.session.prefetch(self._state.dataset.images[image])

    def _forget_ambiguity(self) -> None:
        """An audit's ambiguity does not depend on the model in use, but ours does."""
        if self.images.measured is not None and self._state.given_ambiguity is self.images.measured:
            self._state.set_ambiguity(None)
