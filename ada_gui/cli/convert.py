"""Write a dataset's labels in another format, and say what that format cannot hold."""

import argparse
from pathlib import Path

from ada_gui.cli.common import add_dataset_arguments, dataset_from, note, progress_bar
from ada_gui.core.words import count
from ada_gui.formats import WRITABLE_FORMATS
from ada_gui.workflows.convert import convert


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dataset_arguments(parser)
    parser.add_argument("out", type=Path, help="a new folder, or a .json, .xml or .csv file for labels alone")
    parser.add_argument(
        "--to",
        type=str.lower,
        choices=WRITABLE_FORMATS,
        help="the format to write (default: the one that OUT's extension implies, or else the dataset's own)",
    )
    parser.add_argument("--no-images", action="store_true", help="write the labels, and copy no pictures")


def run(args: argparse.Namespace) -> int:
    dataset = dataset_from(args)
    with progress_bar() as progress:
        notes = convert(dataset, args.out, args.to, copy_images=not args.no_images, progress=progress)
    for line in notes:
        note(line)
    boxes, images = count(len(dataset.annotations), "box"), count(len(dataset.images), "image")
    print(f"Wrote {boxes} on {images} to {args.out}")
    return 0
