"""A table as a figure: each method's score, and its paired difference from ADA."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ada_gui.core.files import atomic_file
from ada_gui.workflows.experiment.table import ORACLE, Block, Score, Table

ADA_COLOR, BASELINE_COLOR, GREY = "#e69f00", "#0072b2", "#8a919c"


def _mark(axes: Any, place: int, score: Score, color: str) -> None:
    axes.hlines(place, *score.interval, color=color, linewidth=2)
    axes.plot(score.value, place, "o", color=color)


def _draw_block(scores: Any, gaps: Any, block: Block) -> None:
    for place, row in enumerate(block.rows):
        gap = row.tuned.versus_ada
        _mark(scores, place, row.tuned.mean, ADA_COLOR if gap is None else BASELINE_COLOR)
        if gap is not None:
            _mark(gaps, place, gap, BASELINE_COLOR)
    _mark(scores, len(block.rows), block.oracle, GREY)
    scores.set_yticks(range(len(block.rows) + 1), [*(row.name for row in block.rows), ORACLE])
    scores.set_ylim(len(block.rows) + 0.6, -0.6)
    scores.set_title(block.title, loc="left", fontsize="medium", parse_math=False)
    scores.set_xlabel(f"{block.measure} (%)")
    gaps.axvline(0, color=ADA_COLOR, linewidth=1)
    gaps.set_xlabel("Minus ADA (points, paired 95% interval)")
    for axes in (scores, gaps):
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(left=False)
        axes.grid(axis="x", alpha=0.25)


def write_plot(table: Table, *paths: Path) -> None:
    """Each path's suffix gives its format."""
    lines = [len(block.rows) + 1 for block in table.blocks]
    figure = Figure(figsize=(9, 0.4 + 0.28 * sum(lines) + 0.9 * len(lines)), layout="constrained")
    figure.suptitle(table.title)
    panels = figure.subplots(len(lines), 2, sharey="row", squeeze=False, height_ratios=lines)
    for (scores, gaps), block in zip(panels, table.blocks, strict=True):
        _draw_block(scores, gaps, block)
    for path in paths:
        with atomic_file(path) as file:
            figure.savefig(file, format=path.suffix[1:], dpi=160)
