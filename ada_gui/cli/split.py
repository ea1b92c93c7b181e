"""Write the dataset in new splits: seeded, balanced over classes, and with no copy or scene on two sides."""

import argparse
from pathlib import Path

from ada_gui.cli.common import add_dataset_arguments, dataset_from, note, printable, progress_bar
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import BadArgument
from ada_gui.core.files import check_new_folder
from ada_gui.core.states import without_unlabelled
from ada_gui.formats import WRITABLE_FORMATS
from ada_gui.formats.exporting import output_form
from ada_gui.workflows.contents import contents
from ada_gui.workflows.convert import convert
from ada_gui.workflows.health import missing_classes
from ada_gui.workflows.split import DEFAULT_SHARES, split_dataset


def shares(text: str) -> tuple[float, ...]:
    return tuple(float(part.strip(" %")) for part in text.replace("/", ",").split(","))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dataset_arguments(parser)
    add = parser.add_argument
    add("out", type=Path, help="a new folder")
    add(
        "--shares",
        type=shares,
        default=DEFAULT_SHARES,
        metavar="TRAIN,VAL[,TEST]",
        help="(default: 70,20,10)",
    )
    add("--seed", type=int, default=0, help="another seed gives another split")
    add("--to", type=str.lower, choices=WRITABLE_FORMATS, help="the format to write (default: the dataset's)")
    add("--no-images", action="store_true", help="write the labels, and copy no pictures")
    add("--dry-run", action="store_true", help="print the counts, and write nothing")


def run(args: argparse.Namespace) -> int:
    dataset = dataset_from(args)
    if output_form(dataset, args.out, args.to)[1]:
        raise BadArgument(
            f"{args.out}: splits need a folder, and this names a file. Leave out its extension."
        )
    if not args.dry_run:
        check_new_folder(args.out)
    labelled, left_out = without_unlabelled(dataset)
    notes = [left_out] if left_out and labelled.images else []
    with progress_bar() as progress:
        divided = split_dataset(
            labelled if labelled.images else dataset, args.shares, seed=args.seed, progress=progress
        )
        if not args.dry_run:
            notes += convert(divided, args.out, args.to, copy_images=not args.no_images, progress=progress)
    for line in [*notes, *(each.words for each in missing_classes(divided))]:
        note(printable(line))
    _print_counts(divided)
    print("Nothing was written." if args.dry_run else f"Wrote {args.out}")
    return 0


def _print_counts(dataset: Dataset) -> None:
    found = contents(dataset)
    names = ["", "images", *map(printable, found.classes)]
    lines = [found.splits, *([f"{n:,}" for n in line[1:]] for line in (found.pictures, *found.boxes))]
    for name, cells in zip(names, lines, strict=True):
        print(name.ljust(max(map(len, names))) + "".join(cell.rjust(10) for cell in cells))
