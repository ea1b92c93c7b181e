"""The game being inspected, and everything that the panes agree on about it."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from ada_gui.core.arrays import Matrix, Vector
from ada_gui.core.boxes import Box
from ada_gui.core.dataset import Image
from ada_gui.core.progress import Progress
from ada_gui.gui.jobs import Failure
from ada_gui.gui.state import State
from ada_gui.gui.widgets.decoding import load_picture
from ada_gui.workflows.inspect.game import Game, play, with_every_round
from ada_gui.workflows.inspect.rules import Rules
from ada_gui.workflows.inspect.subject import GameSubject, Inspector
from ada_gui.workflows.inspect.variations import adversary_by_strength, smoothed_adversary

Lit = tuple[int | None, int | None]
"""The predictor's box and the adversary's that the mouse is on, as indices into the board."""
UNLIT: Lit = (None, None)
PAUSE_MS = 40


class InspectSession(QObject):
    """It works only while `active`, so that a hidden Inspect costs the other workspaces nothing."""

    opened = Signal()
    """Another image or annotation is wanted; `game` is None until it is solved."""
    changed = Signal()
    """The game, the replayed round, the smoothed p or the failure."""
    swept = Signal()
    lit_changed = Signal()
    waiting = Signal(object)
    """A `Step` of a slow start, such as the backbone's download."""

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self.state = state
        self.rules = Rules(state.model.loss) if state.model else Rules()
        self.subject: GameSubject | None = None
        self.game: Game | None = None
        self.failure = ""
        self.moved_box: Box | None = None
        """Where the user dragged y*. The dataset is never changed."""
        self.play_as: str | None = None
        self.test_time = False
        self.smoothing = False
        self.smoothed: Vector | None = None
        self.sweep: Matrix | None = None
        self.round: int | None = None
        self.lit = UNLIT
        self._active, self._stale = False, True
        self._inspector = Inspector(state.model) if state.model else None
        self._loading, self._solving, self._varying = state.lane(), state.lane(), state.lane()
        # The sweep waits for a pause, so that it takes no time from a drag's frames.
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self._start_sweep)
        self._loading.stepped.connect(self.waiting)
        state.model_changed.connect(self._change_model)
        state.dataset_changed.connect(self._start_over)
        state.selection_changed.connect(self._start_over)
        state.labels_changed.connect(lambda: self.reopen())

    @property
    def image(self) -> Image | None:
        dataset, selection = self.state.dataset, self.state.selection
        return dataset.images[selection.image] if dataset and selection else None

    @property
    def annotation(self) -> int | None:
        selection = self.state.selection
        return None if selection is None or self.test_time else selection.annotation

    def strategies(self) -> tuple[Vector, Vector]:
        """f and p: the equilibrium's, or those of the round being replayed."""
        assert self.game is not None
        solved = self.game.equilibrium
        moment = solved if self.round is None else solved.rounds[self.round]
        return moment.predictor, moment.adversary

    def pictured_adversary(self) -> tuple[Vector, bool]:
        """The p to draw on the picture, and whether it is the smoothed one."""
        if self.smoothed is not None and self.round is None:
            return self.smoothed, True
        return self.strategies()[1], False

    def set_active(self, active: bool) -> None:
        self._active = active
        if active and self._stale:
            self.reopen()

    def choose(self, *, play_as: str | None, test_time: bool) -> None:
        self.play_as, self.test_time = play_as, test_time
        self.reopen()

    def set_rules(self, **changes: Any) -> None:
        self.rules = replace(self.rules, **changes)
        self._solve()

    def move_box(self, box: Box | None) -> None:
        self.moved_box = box
        self._solve()

    def set_smoothing(self, smoothing: bool) -> None:
        self.smoothing, self.smoothed = smoothing, None
        self._solve()

    def set_round(self, number: int | None) -> None:
        """Replay one round of Algorithm 1. The last round, or None, is the equilibrium."""
        if self.game is None:
            return
        if number is not None and number >= len(self.game.equilibrium.rounds) - 1:
            number = None
        if self.round is None and number is not None:
            self.game = with_every_round(self.game)
        self.round = None if number is None else max(number, 0)
        self.changed.emit()

    def light(self, lit: Lit) -> None:
        if lit != self.lit and self.game is not None:
            self.lit = lit
            self.lit_changed.emit()

    def prefetch(self, image: Image) -> None:
        """Get a picture ready. It shares the loading lane, so that no features are ever computed twice."""
        inspector = self._inspector

        def work(progress: Progress) -> None:
            load_picture(image)
            if inspector is not None:
                inspector.scene(image, progress)

        if not self._loading.busy:
            self._loading.request(work, on_error=lambda _: None)

    def reopen(self) -> None:
        for lane in (self._loading, self._solving, self._varying):
            lane.cancel()
        self.subject = self.game = self.moved_box = self.smoothed = self.sweep = self.round = None
        self.failure, self.lit, self._stale = "", UNLIT, not self._active
        if self._stale:
            return
        self.opened.emit()
        dataset, selection, inspector = self.state.dataset, self.state.selection, self._inspector
        if dataset is None or selection is None or inspector is None:
            self.changed.emit()
            return
        annotation, play_as, rules = self.annotation, self.play_as, self.rules

        def work(progress: Progress) -> tuple[GameSubject, Game]:
            subject = inspector.subject(
                dataset, selection.image, annotation, play_as, guess=True, progress=progress
            )
            return subject, play(subject.board(), rules)

        self._loading.request(work, self._begin, on_error=self._fail)

    def _change_model(self) -> None:
        model, inspector = self.state.model, self._inspector
        if inspector is None or inspector.model is not model:
            self._inspector = Inspector(model) if model else None
            self.rules = replace(self.rules, loss=model.loss if model else "iou")
            self._start_over()

    def _start_over(self) -> None:
        self.choose(play_as=None, test_time=False)

    def _begin(self, result: tuple[GameSubject, Game]) -> None:
        self.subject, game = result
        self._show((game, None))
        if game.rules != self.rules or self.moved_box is not None or self.smoothing:
            self._solve()

    def _solve(self) -> None:
        subject, box, rules, smoothing = self.subject, self.moved_box, self.rules, self.smoothing
        if subject is None:
            return

        def work(progress: Progress) -> tuple[Game, Vector | None]:
            game = play(subject.board(box), rules)
            return game, smoothed_adversary(game, progress=progress) if smoothing else None

        self._solving.request(work, self._show, on_error=self._fail, interrupt=False)

    def _show(self, result: tuple[Game, Vector | None]) -> None:
        old = self.game
        self.game, self.smoothed = result
        game, self.round, self.lit, self.failure = self.game, None, UNLIT, ""
        if old is None or old.board is not game.board or old.rules.loss != game.rules.loss:
            self.sweep = None
            self._varying.cancel()
            self._pause.start(0 if self.moved_box is None else PAUSE_MS)
        self.changed.emit()

    def _start_sweep(self) -> None:
        if (game := self.game) is not None:
            self._varying.request(
                lambda progress: adversary_by_strength(game, progress=progress), self._keep_sweep
            )

    def _keep_sweep(self, sweep: Matrix) -> None:
        self.sweep = sweep
        self.swept.emit()

    def _fail(self, failure: Failure) -> None:
        self._varying.cancel()
        self.game, self.failure = None, failure.message
        self.changed.emit()
        if not failure.expected:
            self.state.failed.emit("Inspecting", failure)
