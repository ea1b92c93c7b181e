"""An experiment's result, and its cells as text for every place that shows them."""

import math
from dataclasses import dataclass
from typing import Any

Interval = tuple[float, float]
Grid = list[list[str]]
"""Rows of cells; the first is the header."""


@dataclass(frozen=True)
class Score:
    """In percent, with the 95% interval of a bootstrap over the test images."""

    value: float
    interval: Interval

    @property
    def excludes_zero(self) -> bool:
        return self.interval[0] > 0 or self.interval[1] < 0


@dataclass(frozen=True)
class Outcome:
    """A method on the test images, with the settings that did best on the validation images."""

    mean: Score
    per_class: tuple[float, ...]
    versus_ada: Score | None
    """This method minus ADA, on the same resampled images. None for ADA itself."""
    l2: tuple[float, ...]
    decoder: tuple[str, ...]
    """Like `l2`, one for each repeat."""


@dataclass(frozen=True)
class Row:
    name: str
    tuned: Outcome
    """The decoder was chosen on the validation images too."""
    as_paper: Outcome | None
    """With the decoder that the paper gives this method. Detection has no choice of decoder."""
    printed: float | None
    """The paper's figure, which is on other data."""


@dataclass(frozen=True)
class Block:
    """Methods that share their images, features and measure."""

    title: str
    measure: str
    rows: tuple[Row, ...]
    oracle: Score
    """What a perfect choice among the same proposals would reach."""
    oracle_per_class: tuple[float, ...]


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    classes: tuple[str, ...]
    blocks: tuple[Block, ...]
    printed_on: str
    """The data behind the paper's figures; empty if the paper has no such table."""
    notes: tuple[str, ...]
    settings: dict[str, Any]


ORACLE = "Oracle recall"


def percent(value: float | None) -> str:
    return "" if value is None or math.isnan(value) else f"{value:.1f}"


def with_interval(score: Score | None, sign: str = "") -> str:
    if score is None:
        return ""
    value, low, high = (round(number, 1) + 0.0 for number in (score.value, *score.interval))  # No "-0.0".
    return f"{value:{sign}.1f} [{low:{sign}.1f}, {high:{sign}.1f}]"


def summary_grid(table: Table, block: Block) -> Grid:
    header = ["Method", block.measure, "Minus ADA", "L2", "Decoder", "Paper's decoder", "Minus ADA"]
    grid = [[*header, f"Printed (other data: {table.printed_on})"]]
    for row in block.rows:
        tuned, as_paper = row.tuned, row.as_paper
        grid.append(
            [
                row.name,
                with_interval(tuned.mean),
                with_interval(tuned.versus_ada, "+"),
                ", ".join(f"{l2:g}" for l2 in sorted(set(tuned.l2))),
                ", ".join(sorted(set(tuned.decoder))),
                percent(as_paper.mean.value if as_paper else None),
                with_interval(as_paper.versus_ada if as_paper else None, "+"),
                percent(row.printed),
            ]
        )
    grid.append([ORACLE, with_interval(block.oracle), *[""] * 6])
    filled = [column for column in zip(*grid, strict=True) if any(column[1:])]
    return [list(cells) for cells in zip(*filled, strict=True)]


def class_grid(table: Table, block: Block) -> Grid:
    """The paper's layout: a column for each class, then their mean."""
    figures = [(row.name, row.tuned.per_class, row.tuned.mean) for row in block.rows]
    figures.append((ORACLE, block.oracle_per_class, block.oracle))
    body = [[name, *map(percent, classes), percent(mean.value)] for name, classes, mean in figures]
    return [["Method", *table.classes, "Mean"], *body]


def verdict(block: Block) -> str:
    """One sentence on what the paired intervals allow us to say."""
    gaps = [(row.name, row.tuned.versus_ada) for row in block.rows]
    clear = [(name, gap.value) for name, gap in gaps if gap is not None and gap.excludes_zero]
    if not clear:
        return "No method differs from ADA by more than the interval."
    sides = {
        "ahead of": [name for name, gap in clear if gap < 0],
        "behind": [name for name, gap in clear if gap > 0],
        "level with": [name for name, gap in gaps if gap is not None and not gap.excludes_zero],
    }
    return "ADA is " + "; ".join(f"{side} {', '.join(names)}" for side, names in sides.items() if names) + "."
