"""Read a dataset, count what it holds, and list everything that had to be skipped or repaired."""

import argparse
from typing import Any

from ada_gui.cli.common import add_dataset_arguments, print_json, printable, progress_bar
from ada_gui.workflows.check import check, summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dataset_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print JSON in place of text")


def run(args: argparse.Namespace) -> int:
    with progress_bar() as progress:
        report = summary(
            check(args.dataset, images=args.images, split=args.split, boxless=args.boxless, progress=progress)
        )
    if args.json:
        print_json(report)
    else:
        print("\n".join(map(printable, _lines(report))))
    return 0


def _lines(report: dict[str, Any]) -> list[str]:
    flags = ", ".join(f"{report[flag]:,} {flag}" for flag in ("difficult", "crowd") if report[flag])
    lines = [
        f"Format    {report['format']}",
        f"Images    {report['images']:,}",
        f"Boxes     {report['boxes']:,}" + (f" ({flags})" if flags else ""),
    ]
    if report["splits"]:
        lines.append(
            "Splits    " + ", ".join(f"{name} {count:,}" for name, count in report["splits"].items())
        )
    used = {name: count for name, count in report["classes"].items() if count}
    unused = len(report["classes"]) - len(used)
    lines.append(f"Classes   {len(report['classes']):,}" + (f" ({unused:,} with no box)" if unused else ""))
    lines += [f"{count:>9,} {name}" for name, count in used.items()]
    lines.append(f"Problems  {len(report['problems']) or 'none'}")
    return lines + [f"  {problem['file']}: {problem['message']}" for problem in report["problems"]]
