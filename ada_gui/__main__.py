"""The `ada` command: a subcommand runs in the terminal, anything else opens the window."""

import os
import sys
from collections.abc import Sequence

from ada_gui.cli.main import COMMANDS, run_command, window_parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run ADA and return the process's exit status."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # Windows gives `ada-gui` neither, and libraries assume both.
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
    words = list(sys.argv[1:] if argv is None else argv)
    if words and words[0] in COMMANDS:
        return run_command(words[0], words[1:])
    args = window_parser().parse_args(words)
    # Qt is imported only now, so that `ada --help` and the subcommands never load it.
    from ada_gui.gui.native import make_room_for_torch

    make_room_for_torch()
    from ada_gui.gui.app import run_window

    return run_window(args.dataset, model=args.model, images=args.images, screenshot=args.screenshot)


if __name__ == "__main__":
    sys.exit(main())
