"""A table as Markdown, LaTeX, CSV, JSON and a plot."""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ada_gui.core.files import write_bytes, write_text
from ada_gui.core.spreadsheet import write_csv
from ada_gui.workflows.experiment.table import ORACLE, Grid, Score, Table, class_grid, summary_grid, verdict

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "\n": " ", "\r": " "}
)


def _markdown_text(text: str) -> str:
    # Brackets stay readable in intervals: without a "(" right after them they make no link.
    return re.sub(r"[\\`*_<|&~$#]|(?<=\])\(", r"\\\g<0>", " ".join(text.split()))


def _markdown_grid(grid: Grid) -> str:
    header, *body = [[_markdown_text(cell) for cell in cells] for cells in grid]
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *body))


def as_markdown(table: Table, *, per_class: bool = True) -> str:
    parts = [f"# {table.title}"]
    for block in table.blocks:
        parts += [f"## {_markdown_text(block.title)}"] if block.title else []
        parts += [_markdown_grid(summary_grid(table, block)), _markdown_text(verdict(block))]
        parts += [_markdown_grid(class_grid(table, block))] if per_class else []
    return "\n\n".join([*parts, "\n".join(f"- {_markdown_text(note)}" for note in table.notes)]) + "\n"


def _latex_grid(grid: Grid) -> str:
    header, *body = [" & ".join(cell.translate(_LATEX) for cell in cells) + r" \\" for cells in grid]
    lines = [rf"\begin{{tabular}}{{l{'r' * (len(grid[0]) - 1)}}}", r"\toprule", header, r"\midrule", *body]
    return "\n".join([r"\resizebox{\linewidth}{!}{%", *lines, r"\bottomrule", r"\end{tabular}}"])


def as_latex(table: Table) -> str:
    floats = ["% Needs the booktabs and graphicx packages."]
    for block in table.blocks:
        caption = ". ".join(filter(None, [table.title, block.title, " ".join(table.notes)])).translate(_LATEX)
        grids = [
            _latex_grid(summary_grid(table, block)),
            r"\par\medskip",
            _latex_grid(class_grid(table, block)),
        ]
        floats += [r"\begin{table*}", r"\centering", rf"\caption{{{caption}}}", *grids, r"\end{table*}"]
    return "\n".join(floats) + "\n"


def _numbers(score: Score | None) -> list[float | None]:
    return [None] * 3 if score is None else [round(number, 3) for number in (score.value, *score.interval)]


def _csv_rows(table: Table) -> Iterator[list[object]]:
    yield [
        *("block", "measure", "method", "decoding", "mean", "low", "high"),
        *("minus_ada", "minus_ada_low", "minus_ada_high", "l2", "decoder", "printed_on_other_data"),
        *table.classes,
    ]
    for block in table.blocks:
        for row in block.rows:
            for decoding, outcome in (("tuned", row.tuned), ("paper", row.as_paper)):
                if outcome is None:
                    continue
                yield [
                    *(block.title, block.measure, row.name, decoding),
                    *_numbers(outcome.mean),
                    *_numbers(outcome.versus_ada),
                    *(" ".join(map(str, outcome.l2)), " ".join(outcome.decoder), row.printed),
                    *(round(value, 3) for value in outcome.per_class),
                ]
        oracle = [
            *_numbers(block.oracle),
            *[None] * 6,
            *(round(value, 3) for value in block.oracle_per_class),
        ]
        yield [block.title, block.measure, ORACLE, None, *oracle]


def export_table(table: Table, folder: Path) -> None:
    """Write NAME.md, .tex, .csv, .json (with every setting), .png and .pdf."""
    from ada_gui.workflows.experiment.plot import write_plot

    stem = folder / table.name
    write_text(stem.with_suffix(".md"), as_markdown(table))
    write_text(stem.with_suffix(".tex"), as_latex(table))
    write_csv(stem.with_suffix(".csv"), _csv_rows(table))
    write_bytes(stem.with_suffix(".json"), msgspec.json.format(msgspec.json.encode(table)))
    write_plot(table, stem.with_suffix(".png"), stem.with_suffix(".pdf"))
