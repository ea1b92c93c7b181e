"""The paper's Figure 3 as a game to play with: three boxes on a duck."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QImage
from PySide6.QtWidgets import QSlider, QWidget

from ada_gui.core.boxes import Box, as_box
from ada_gui.core.resources import resource
from ada_gui.gui.inspect.game_panel import Readings, loss_choice
from ada_gui.gui.inspect.marks import lit_marks
from ada_gui.gui.inspect.matrices import Matrices, number
from ada_gui.gui.inspect.session import UNLIT, Lit
from ada_gui.gui.state import State
from ada_gui.gui.theme import ADVERSARY, ANNOTATION
from ada_gui.gui.widgets.dialog import Dialog
from ada_gui.gui.widgets.layout import button, card, form, row
from ada_gui.gui.widgets.overlays import Overlay
from ada_gui.gui.widgets.picture import PictureView
from ada_gui.gui.widgets.pyramid import Pyramid
from ada_gui.gui.widgets.text import Label, tooltip
from ada_gui.workflows.inspect.game import PLAYED, play
from ada_gui.workflows.inspect.rules import Rules
from ada_gui.workflows.inspect.toy import SIZE, toy_board

NAMES = ("y₁", "y₂", "y₃")
STORY = (
    "The predictor picks a row and the adversary a column, and the predictor pays the cell. The adversary "
    "would like to pick y₃, which is far from any answer, but y₃ looks nothing like a duck, and its "
    "potential "
    "cancels the gain. Raise that potential, or click a box and drag it, and watch both players react."
)
TICKS = 100


def _duck() -> Pyramid:
    drawing = QIcon(str(resource("icons/duck.svg"))).pixmap(2 * SIZE[0]).toImage()
    drawing.convertTo(QImage.Format.Format_RGBA8888)
    pixels = np.frombuffer(drawing.constBits(), np.uint8).reshape(drawing.height(), drawing.width(), 4)
    return Pyramid.of(pixels.copy(), SIZE)


class ToyDialog(Dialog):
    def __init__(self, state: State, parent: QWidget) -> None:
        self.game = play(toy_board(), Rules())
        self._held = 0
        self.picture = PictureView(state)
        self.picture.set_picture(_duck())
        self.matrices, self.readings = Matrices(), Readings(("Value", "Expected loss"))
        self.loss = loss_choice()
        self.sliders = [QSlider(Qt.Orientation.Horizontal) for _ in NAMES]
        self.potentials, self.weights = [Label() for _ in NAMES], [Label() for _ in NAMES]
        lines = []
        for box, slider in enumerate(self.sliders):
            slider.setRange(-2 * TICKS, TICKS)
            slider.setToolTip(tooltip("How much this box looks like a duck"))
            self.potentials[box].setFixedWidth(44)
            self.weights[box].setFixedWidth(130)
            lines.append(
                (f"Potential of {NAMES[box]}", row((slider, 1), self.potentials[box], self.weights[box]))
            )
        reset = button("As in the Paper", self.reset)
        game = card((self.matrices, 1), self.readings, form(*lines, ("Loss", row(self.loss, None, reset))))
        halves = row((self.picture, 1), (game, 1))
        super().__init__(parent, "The Three-Box Game", Label(STORY, wrap=True), (halves, 1), size=(1120, 580))

        for box, slider in enumerate(self.sliders):
            slider.valueChanged.connect(partial(self._set_potential, box))
        self.loss.activated.connect(self._replay)
        self.matrices.lit.connect(self._draw)
        self.picture.hovered.connect(lambda box: self._draw((box, box)))
        self.picture.clicked.connect(self._hold)
        self.picture.box_dragged.connect(self._move)
        self.reset()

    def reset(self) -> None:
        self.loss.setCurrentIndex(0)
        self.game = play(toy_board(), Rules())
        for slider, potential in zip(self.sliders, toy_board().potentials, strict=True):
            slider.setValue(round(potential * TICKS))
        self._hold(0)

    def _hold(self, box: int | None) -> None:
        if box is not None:
            self._held = box
            self.picture.set_editable(Overlay(as_box(self.game.board.boxes[box]), label=NAMES[box]))
            self._replay()

    def _move(self, box: Box) -> None:
        boxes = self.game.board.boxes.copy()
        boxes[self._held] = box
        self._replay(boxes=boxes)

    def _set_potential(self, box: int, ticks: int) -> None:
        potentials = self.game.board.potentials.copy()
        potentials[box] = ticks / TICKS
        self._replay(potentials=potentials)

    def _replay(self, *_: object, **changes: object) -> None:
        self.game = game = play(replace(self.game.board, **changes), Rules(self.loss.currentData()))  # type: ignore[arg-type]
        self.matrices.show_game(game)
        self.readings.show_game(game)
        solved = game.equilibrium
        for box, (potential, weights) in enumerate(zip(self.potentials, self.weights, strict=True)):
            potential.setText(number(game.psi[box], 2))
            weights.setText(f"f {solved.predictor[box]:.0%}    p {solved.adversary[box]:.0%}")
        self._draw(UNLIT)

    def _draw(self, lit: Lit) -> None:
        boxes, solved = self.game.board.boxes, self.game.equilibrium
        marks = [
            Overlay(
                as_box(boxes[box]),
                ADVERSARY if weight > PLAYED else ANNOTATION,
                "" if box == self._held else NAMES[box],
                fill=0.35 * weight,
                key=box,
            )
            for box, weight in enumerate(solved.adversary)
        ]
        self.picture.set_overlays(marks + lit_marks(boxes, lit, solved.predictor, solved.adversary))
        self.matrices.light(lit)
