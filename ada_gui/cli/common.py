"""What the subcommands share: dataset arguments, the progress bar and JSON on stdout."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ada_gui.core.dataset import Dataset
from ada_gui.core.model import Model, load_model, starter_model, with_weights
from ada_gui.core.progress import Progress, Step
from ada_gui.core.words import count
from ada_gui.formats import open_dataset
from ada_gui.formats.reading.boxless import BOXLESS


def add_dataset_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, help="a dataset's folder or annotation file")
    parser.add_argument("--split", help="use only this split")
    parser.add_argument("--images", type=Path, help="the picture folder, if it is not in its usual place")
    add_boxless_argument(parser)


def add_boxless_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--boxless", choices=BOXLESS, help="what the pictures with no box are (default: a guess)"
    )


def dataset_from(args: argparse.Namespace) -> Dataset:
    """The dataset that the arguments name, cut to `--split`, with a word on stderr if it has problems."""
    dataset = open_dataset(args.dataset, images=args.images, split=args.split, boxless=args.boxless)
    if dataset.problems:
        note(
            f"{args.dataset}: {count(len(dataset.problems), 'problem')} in the files; `ada check` lists them"
        )
    return dataset


def model_from(path: Path, weights: Path | None = None) -> Model:
    """A model file, or the starter model for the word `starter`."""
    model = starter_model() if str(path) == "starter" and not path.is_file() else load_model(path)
    return with_weights(model, weights) if weights else model


def names(text: str) -> tuple[str, ...]:
    """An argument type for `a,b,c`."""
    return tuple(name.strip() for name in text.split(",") if name.strip())


def note(text: str) -> None:
    tqdm.write(text, file=sys.stderr)


def printable(line: str) -> str:
    """Names come from the files, and must not steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A progress callback that draws one bar per stage on stderr, and prints warnings there."""
    bar: Any = None

    def report(step: Step) -> None:
        nonlocal bar
        if step.warning:
            note(step.warning)
            return
        if bar is None or bar.desc != step.stage or step.done < bar.n:
            if bar is not None:
                bar.close()
            # A log file gets a line now and then, not ten a second, and none for a short stage.
            interval = 0.1 if sys.stderr.isatty() else 5
            bar = tqdm(
                desc=step.stage, total=step.total or None, leave=False, mininterval=interval, delay=interval
            )
        if step.measures:
            bar.set_postfix(dict(step.measures), refresh=False)
        bar.update(step.done - bar.n)

    try:
        yield report
    finally:
        if bar is not None:
            bar.close()
