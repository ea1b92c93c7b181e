"""A game as arrays or as a figure."""

from pathlib import Path
from typing import Any

import numpy as np

from ada_gui.core.archive import write_arrays
from ada_gui.core.arrays import Arrays, Matrix
from ada_gui.core.dataset import Image
from ada_gui.core.errors import AdaError
from ada_gui.core.files import atomic_file
from ada_gui.core.pixels import read_pixels
from ada_gui.workflows.inspect.game import Game, support
from ada_gui.workflows.inspect.rules import loss_name

SUFFIXES = (".npz", ".png", ".svg", ".pdf", ".jpg", ".jpeg")
ADVERSARY, PREDICTOR = "#e69f00", "#3da5f0"
PHOTO_SIDE = 1200


def game_arrays(game: Game) -> Arrays:
    """Over the boxes shown. They hold both supports, so f and p also solve `G_loss + G_phi`."""
    equilibrium = game.equilibrium
    return {
        "boxes": game.board.boxes[game.shown],
        "G_loss": game.g_loss,
        "G_phi": game.g_phi,
        "f": equilibrium.predictor[game.shown],
        "p": equilibrium.adversary[game.shown],
        "value": np.array(equilibrium.value),
    }


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise AdaError(f"{path}: cannot tell what to write. End the name in one of {', '.join(SUFFIXES)}.")


def save_game(game: Game, image: Image, path: Path, title: str = "") -> None:
    """Write arrays or a figure, as the path's suffix says."""
    check_suffix(path)
    if path.suffix.lower() == ".npz":
        write_arrays(path, game_arrays(game))
        return
    from matplotlib.figure import Figure

    figure: Any = Figure(figsize=(15, 4.6), layout="constrained")
    photo, matrices = figure.subfigures(1, 2, width_ratios=(1, 2.1))
    _draw_photo(photo.subplots(), game, image, title or image.short_name)
    _draw_matrices(matrices, game)
    with atomic_file(path) as file:
        figure.savefig(file, format=path.suffix.lower()[1:], dpi=130)


def _draw_photo(axes: Any, game: Game, image: Image, title: str) -> None:
    from matplotlib.patches import Rectangle

    scale = min(1, PHOTO_SIDE / max(image.width, image.height))
    size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
    axes.imshow(read_pixels(image, size), extent=(0, image.width, image.height, 0))
    axes.set_axis_off()
    axes.set_title(title, parse_math=False)
    players = [
        ("predictor f", game.equilibrium.predictor, PREDICTOR, "--"),
        ("adversary p", game.equilibrium.adversary, ADVERSARY, "-"),
    ]
    if game.board.annotated:
        players.append(("annotation y*", np.ones(1), "white", "-"))
    for name, weights, color, style in players:
        for place, index in enumerate(support(weights)):
            x1, y1, x2, y2 = game.board.boxes[index]
            share = weights[index] / weights.max()
            look = {"color": color, "ls": style, "lw": 1 + 1.4 * share, "alpha": 0.6 + 0.4 * share}
            label = None if place else name
            axes.add_patch(Rectangle((x1, y1), x2 - x1, y2 - y1, fill=False, label=label, **look))
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, facecolor="#333", labelcolor="white")


def _draw_matrices(figure: Any, game: Game) -> None:
    arrays, solved = game_arrays(game), game.equilibrium
    reach = float(np.abs(game.g_phi).max()) or 1.0
    grid = figure.subplots(3, 4, width_ratios=(6, 6, 6, 1), height_ratios=(1, 6, 0.25))
    for axes in grid.flat:
        axes.set_axis_off()
    maps: list[tuple[str, Matrix, dict[str, Any]]] = [
        (r"$G_\ell$", game.g_loss, {"cmap": "viridis", "vmin": 0}),
        (r"$+\ G_\Phi$", game.g_phi, {"cmap": "PuOr_r", "vmin": -reach, "vmax": reach}),
        (r"$=\ G$", game.g_loss + game.g_phi, {"cmap": "viridis"}),
    ]
    for place, (name, matrix, scale) in enumerate(maps):
        drawn = grid[1, place].imshow(matrix, aspect="auto", interpolation="nearest", **scale)
        grid[2, place].set_axis_on()
        figure.colorbar(drawn, cax=grid[2, place], orientation="horizontal", label=name)
    places, ends = np.arange(len(game.shown)), (-0.5, len(game.shown) - 0.5)
    grid[0, 2].bar(places, arrays["p"], color=ADVERSARY)
    grid[0, 2].set(xlim=ends, title="p")
    grid[1, 3].barh(places, arrays["f"], color=PREDICTOR)
    grid[1, 3].set(ylim=ends[::-1], title="f")
    for place, words in enumerate(
        (
            f"value {solved.value:.3f}, expected loss {solved.expected_loss:.3f}",
            f"loss {loss_name(game.rules.loss)}, {len(game.shown)} of {len(game.psi):,} boxes",
        )
    ):
        grid[0, place].text(0, 0.2, words)
