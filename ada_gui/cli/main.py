"""Argument parsing and the one place where a failure becomes a line on stderr.

Each command is the module of its name, with `add_arguments(parser)` and `run(args) -> int`. Only the command
that was asked for is imported, which keeps `ada --help` instant.
"""

import argparse
import importlib
import io
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ada_gui import __version__
from ada_gui.core.errors import explain

COMMANDS = {
    "check": "read a dataset and list its problems",
    "convert": "write a dataset's labels in another format",
    "duplicates": "find copies, neighbouring frames and leaks across splits",
    "split": "write a dataset in new splits that do not leak",
    "prepare": "fill the feature cache",
    "cache": "show or clear the feature cache",
    "train": "train a model",
    "predict": "localise or detect objects",
    "propose": "label a few pictures, and get boxes for the rest",
    "inspect": "save the game of one annotation",
    "evaluate": "score a model or a detector's results",
    "experiment": "rerun one of the paper's tables",
    "audit": "find bad boxes",
    "apply": "apply a saved review's corrections, to a copy or in place",
    "restore": "take back the last save to a dataset's own files",
    "compare": "compare two label sets of the same images",
    "augment": "write adversarial labels for another trainer",
    "segment": "train, predict and decode segmentations",
}


def window_parser() -> argparse.ArgumentParser:
    """The arguments of plain `ada`, whose help also lists the subcommands."""
    listing = "\n".join(f"  {name:<12}{summary}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="ada",
        description="Open the ADA window, or run a command without it.",
        epilog=f"commands (see `ada COMMAND --help`):\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("dataset", nargs="?", type=Path, help="a dataset's folder or annotation file")
    parser.add_argument("--model", type=Path, help="a model file to open")
    parser.add_argument("--images", type=Path, help="the picture folder, if it is not in its usual place")
    parser.add_argument("--screenshot", type=Path, help="save the window once a game is drawn, and quit")
    parser.add_argument("--version", action="version", version=f"ADA {__version__}")
    return parser


@contextmanager
def _tidy_on_termination() -> Iterator[None]:
    """`kill` and a job's time limit end a command by an exception, which removes what is half written."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def run_command(name: str, words: Sequence[str]) -> int:
    """Run one subcommand. Expected failures cost one line; only bugs get a traceback."""
    command = importlib.import_module(f"ada_gui.cli.{name}")
    parser = argparse.ArgumentParser(prog=f"ada {name}", description=command.__doc__)
    command.add_arguments(parser)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Output that Windows sends to a file has a code page, which lacks most of the world's class names.
        sys.stdout.reconfigure(errors="backslashreplace")
    args = parser.parse_args(words)
    try:
        with _tidy_on_termination():
            return int(command.run(args))
    except KeyboardInterrupt:
        print(f"ada {name}: cancelled", file=sys.stderr)
        return 130
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        return 141
    except Exception as error:
        message = explain(error)
        if message is None:
            raise
        print(f"ada {name}: {message}", file=sys.stderr)
        return 1
