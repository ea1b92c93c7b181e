"""Run every timing benchmark, each in a process of its own: `python -m benchmarks DATA`."""

import subprocess
import sys

from benchmarks.timing import data_parser

USUAL = (
    "solver",
    "detection",
    "paper_recipe",
    "formats",
    "evaluation",
    "segmentation",
    "review",
    "window",
    "workflows",
    "gpu",
)
LONG = ("field", "copies", "leaks", "scale", "augmentation", "labelling")


def main() -> int:
    parser = data_parser(__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=USUAL + LONG, default=USUAL, help="default: all but the long ones"
    )
    args, failures = parser.parse_args(), 0
    for name in args.only:
        print(f"## {name}\n", flush=True)
        failures += subprocess.run([sys.executable, "-m", f"benchmarks.{name}", args.data]).returncode != 0
    return failures


if __name__ == "__main__":
    sys.exit(main())
