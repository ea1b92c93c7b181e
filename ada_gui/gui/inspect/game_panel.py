"""The right-hand pane: the matrices, the game's numbers, its rules and its replay."""

import os

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QComboBox, QStackedWidget, QWidget

from ada_gui.core.loss import Loss
from ada_gui.core.progress import Step
from ada_gui.gui.inspect.matrices import Matrices, number
from ada_gui.gui.inspect.replay import Replay
from ada_gui.gui.inspect.session import InspectSession
from ada_gui.gui.inspect.strength import TIP, StrengthStrip
from ada_gui.gui.widgets.empty import EmptyState
from ada_gui.gui.widgets.layout import button, card, choice, column, panel, row
from ada_gui.gui.widgets.text import ElidedLabel, Label
from ada_gui.workflows.inspect.game import Game
from ada_gui.workflows.inspect.rules import loss_name

PATIENCE_MS = 200
"""A game that takes less than this replaces the last one with no waiting screen in between."""
LOSSES: tuple[Loss, ...] = ("iou", 0.5, 0.6, 0.7, 0.8, 0.9)
READINGS = {
    "Value": "What the predictor pays at the equilibrium: expected loss plus the potential of the "
    "adversary's "
    "boxes. It is high when other boxes look more like the class than the annotation does.",
    "Expected loss": "The loss between the two players' boxes at the equilibrium. It is high when very "
    "different boxes are all plausible. This is the annotation's ambiguity under the model in use; an "
    "audit's, in the list, comes from other models and can differ.",
    "y* potential": "How much more the annotation y* looks like the class than the best other box does. "
    "Well below zero, the model would have drawn the box elsewhere.",
    "y* loss": "The loss that answering with the annotation y* would expect against the adversary.",
    "Gap": "The duality gap over all the boxes: how much the players could still gain by changing their "
    "minds. Next to zero, it proves that the game is solved.",
}


def loss_choice() -> QComboBox:
    tip = (
        "1 − IoU grows smoothly as two boxes part. A threshold costs 1 below that overlap, and 0 from it on."
    )
    return choice([(loss_name(loss), loss) for loss in LOSSES], tip=tip)


class Readings(QWidget):
    def __init__(self, names: tuple[str, ...] = tuple(READINGS)) -> None:
        super().__init__()
        self.figures = {name: ElidedLabel("", "figure", tip=READINGS[name]) for name in names}
        cells = [
            (column(Label(name, "muted", tip=READINGS[name]), figure, gap=0), max(len(name), 9))
            for name, figure in self.figures.items()
        ]
        self.setLayout(row(*cells))

    def show_game(self, game: Game) -> None:
        solved, annotated = game.equilibrium, game.board.annotated
        texts = (
            number(solved.value),
            number(solved.expected_loss),
            number(game.annotation_lead) if annotated else "–",
            number(game.annotation_loss) if annotated else "–",
            f"{solved.gap:.0e}" if solved.gap > 0 else "0",
        )
        for name, text in zip(READINGS, texts, strict=True):
            if name in self.figures:
                self.figures[name].setText(text)


class GamePanel(QStackedWidget):
    def __init__(self, session: InspectSession) -> None:
        super().__init__()
        self._session = session
        self.matrices, self.readings, self.replay = Matrices(), Readings(), Replay(session)
        self.loss = loss_choice()
        self.shown = choice(
            [(f"{number} boxes", number) for number in (10, 30, 60, 100)],
            tip="How many boxes the matrices show: the annotation, every box that a player uses, and the "
            "nearest rivals. The game is always solved over all the boxes.",
        )
        self.shown.setCurrentIndex(self.shown.findData(session.rules.shown))
        self.extent = ElidedLabel("", "muted", tip="How many of the game's boxes the matrices show")
        for box in (self.loss, self.shown):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            box.setMinimumContentsLength(0)
        self.strength = StrengthStrip()
        self.strength_words = ElidedLabel("", "muted")
        self.as_trained = button("As trained", self.reset_strength, "link", tip="Back to strength 1")
        heading = row(Label("The game", "section"), (self.extent, 1), self.loss, self.shown)
        strength = row(Label("Strength", "section", tip=TIP), (self.strength_words, 1), self.as_trained)
        self.page = panel(
            column(
                (card(heading, (self.matrices, 1), self.readings), 4),
                (card(column(strength, (self.strength, 1), gap=2), margin=10), 1),
                (card(self.replay, margin=10), 1),
            )
        )
        self.empty = EmptyState()
        self._empty_card = card(self.empty)
        self.addWidget(self._empty_card)
        self.addWidget(self.page)

        self._patience = QTimer(self, singleShot=True, interval=PATIENCE_MS)
        self._patience.timeout.connect(self._explain)
        self._step = Step("")
        self.loss.activated.connect(lambda: session.set_rules(loss=self.loss.currentData()))
        self.shown.activated.connect(lambda: session.set_rules(shown=self.shown.currentData()))
        self.strength.valueChanged.connect(lambda: session.set_rules(strength=self.strength.strength))
        self.matrices.lit.connect(session.light)
        session.lit_changed.connect(lambda: self.matrices.light(session.lit))
        session.opened.connect(self._begin_waiting)
        session.waiting.connect(self._note_step)
        session.changed.connect(self._refresh)
        session.swept.connect(self._show_sweep)

    def reset_strength(self) -> None:
        self.strength.setValue(self.strength.maximum() // 2)

    def _begin_waiting(self) -> None:
        self._step = Step("")
        self._patience.start()

    def _note_step(self, step: Step) -> None:
        self._step = step
        if self._session.game is None and not self._patience.isActive():
            self._explain()

    def _explain(self) -> None:
        session, step = self._session, self._step
        if session.image is None:
            self.empty.say("No images", "This dataset has no pictures to inspect.")
        elif session.state.model is None:
            train = ("Train a Model", lambda: session.state.workspace_requested.emit("Train"))
            self.empty.say("No model yet", "A game needs a model to say what each class looks like.", train)
        elif session.failure and not os.path.exists(session.image.path):
            locate = ("Locate Picture Folder…", session.state.pictures_requested.emit)
            self.empty.say(
                "The picture was not found", session.failure, locate, ("Try Again", session.reopen)
            )
        elif session.failure:
            self.empty.say("This game cannot be played", session.failure, ("Try Again", session.reopen))
        else:
            amount = f": {step.done:,} of {step.total:,}" if step.total > 1 else "…"
            self.empty.say("Setting up the game", f"{step.stage or 'Looking at the picture'}{amount}")
        self.setCurrentWidget(self._empty_card)

    def _refresh(self) -> None:
        self._patience.stop()
        game = self._session.game
        if game is None:
            self._explain()
            return
        self.setCurrentWidget(self.page)
        self.matrices.show_game(game, self._session.round)
        self.readings.show_game(game)
        self.extent.setText(f"{len(game.shown)} of {len(game.psi):,}")
        loss = self._session.rules.loss
        if self.loss.findText(loss_name(loss)) < 0:
            self.loss.addItem(loss_name(loss), loss)
        self.loss.setCurrentText(loss_name(loss))
        self.strength_words.setText(f"× {game.rules.strength:.2f}  ·  bands show p at each strength")
        self.as_trained.setEnabled(game.rules.strength != 1)

    def _show_sweep(self) -> None:
        game = self._session.game
        if game is not None and self._session.sweep is not None:
            self.strength.show_sweep(self._session.sweep, game.board)
