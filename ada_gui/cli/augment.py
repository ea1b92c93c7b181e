"""Write the adversary's boxes as training labels. Validation and test images keep theirs."""

import argparse
from pathlib import Path

from ada_gui.cli.common import add_dataset_arguments, dataset_from, model_from, note, progress_bar
from ada_gui.formats import WRITABLE_FORMATS
from ada_gui.workflows.augment import AugmentOptions, augment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    usual, add = AugmentOptions(), parser.add_argument
    add_dataset_arguments(parser)
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="a new folder, or a new .json file")
    add("--model", type=Path, help="a model file, or `starter` (default: train one on the dataset)")
    add(
        "--mode",
        choices=("samples", "weighted"),
        default=usual.mode,
        help="redraw each box (default), or list all",
    )
    add("--to", choices=WRITABLE_FORMATS, help="default: the source's format")
    add("--copies", type=int, default=usual.copies, metavar="N", help="write N samples, in numbered folders")
    add(
        "--min-iou",
        type=float,
        default=usual.min_iou,
        help="least IoU with the annotation (default %(default)s)",
    )
    add("--keep", type=float, default=usual.keep, help="weight left on the annotation (default %(default)s)")
    add("--seed", type=int, default=usual.seed)


def run(args: argparse.Namespace) -> int:
    options = AugmentOptions(args.mode, args.to, args.copies, args.min_iou, args.keep, args.seed)
    dataset, model = dataset_from(args), model_from(args.model) if args.model else None
    with progress_bar() as progress:
        notes = augment(dataset, args.output, options, model=model, progress=progress)
    for line in notes:
        note(line)
    print(f"Wrote {args.output}")
    return 0
