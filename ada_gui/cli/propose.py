"""Learn from the pictures that are labelled, and propose boxes for the rest. The dataset is not changed."""

import argparse
from pathlib import Path

from ada_gui.cli.common import add_dataset_arguments, dataset_from, names, note, progress_bar
from ada_gui.core.files import check_new_folder
from ada_gui.core.states import states_in_words
from ada_gui.core.words import count
from ada_gui.formats import WRITABLE_FORMATS, read_detections, write_dataset, write_detections
from ada_gui.formats.exporting import output_form
from ada_gui.formats.sources import check_output
from ada_gui.labels.changes import corrected_dataset
from ada_gui.labels.review import open_review
from ada_gui.workflows.proposing.whole import propose


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_dataset_arguments(parser)
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="COCO results, or a folder for --to")
    add("--to", type=str.lower, choices=WRITABLE_FORMATS, help="accept them all, and write a dataset")
    add(
        "--classes", type=names, default=(), metavar="A,B", help="new classes, labelled in some pictures only"
    )
    add("--detections", type=Path, metavar="FILE", help="propose another detector's results")
    add("--min-score", type=float, help="the least score of a proposal (default: what saves most work)")
    add("--working", action="store_true", help="take in what was labelled in the window and not yet saved")


def run(args: argparse.Namespace) -> int:
    dataset = dataset_from(args)
    if args.working:
        dataset = corrected_dataset(open_review(dataset))[0]
    if args.to and not output_form(dataset, args.output, args.to)[1]:
        check_new_folder(args.output)
    else:
        check_output(args.output, dataset, args.detections)
    detections = read_detections(args.detections, dataset) if args.detections else None
    with progress_bar() as progress:
        made = propose(
            dataset, classes=args.classes, detections=detections, min_score=args.min_score, progress=progress
        )
        notes = write_dataset(made.accepted(), args.output, args.to, progress=progress) if args.to else []
    if not args.to:
        write_detections(args.output, made.detections, dataset)
    for line in notes:
        note(line)
    print(f"Pictures: {states_in_words(made.dataset)}. {made.quality}")
    pictures = count(len(made.by_image), "picture")
    print(f"Wrote {count(len(made.detections), 'proposal')} for {pictures} to {args.output}")
    return 0
