"""Set up, solve and export the game of one annotation. See docs/game.md."""

from typing import TYPE_CHECKING

from ada_gui.core.lazy import lazy_exports

if TYPE_CHECKING:
    from ada_gui.workflows.inspect.ambiguity import measure_ambiguity
    from ada_gui.workflows.inspect.export import game_arrays, save_game
    from ada_gui.workflows.inspect.game import Game
    from ada_gui.workflows.inspect.rules import Rules
    from ada_gui.workflows.inspect.subject import inspect_game

__all__ = ["Game", "Rules", "game_arrays", "inspect_game", "measure_ambiguity", "save_game"]
__getattr__ = lazy_exports(
    __name__,
    {
        "ambiguity": "measure_ambiguity",
        "export": "game_arrays save_game",
        "game": "Game",
        "rules": "Rules",
        "subject": "inspect_game",
    },
)
