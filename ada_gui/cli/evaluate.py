"""Score a model or a detector's results: top-1, VOC and COCO figures, and the types of error."""

import argparse
from pathlib import Path

from ada_gui.cli.common import (
    add_dataset_arguments,
    dataset_from,
    model_from,
    names,
    print_json,
    progress_bar,
)
from ada_gui.core.dataset import Dataset
from ada_gui.formats import DETECTION_LAYOUTS, open_dataset, read_detections
from ada_gui.workflows.evaluate import Scorecard, as_text, evaluate, save_scorecards, summary
from ada_gui.workflows.evaluate.export import check_destination
from ada_gui.workflows.evaluate.scorecard import DEFAULT_IOU, DEFAULT_SCORE, check_thresholds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dataset_arguments(parser)
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("--model", type=Path, help="a model file, or `starter`; scored on unseen images")
    subject.add_argument(
        "--detections", type=Path, help="COCO results, a CSV table, or a folder of text files"
    )
    parser.add_argument(
        "--layout", choices=list(DETECTION_LAYOUTS), help="the columns of ambiguous text files"
    )
    parser.add_argument(
        "--weights", type=Path, help="the backbone's weights, if moved or not to be downloaded"
    )
    parser.add_argument("--classes", type=names, help="score only these classes: a,b,c")
    parser.add_argument(
        "--iou",
        type=float,
        default=DEFAULT_IOU,
        help="for VOC AP, precision, recall and errors (%(default)s)",
    )
    parser.add_argument(
        "--score", type=float, default=DEFAULT_SCORE, help="for precision, recall and errors (%(default)s)"
    )
    parser.add_argument("--include-seen", action="store_true", help="score a model's training images too")
    parser.add_argument(
        "--inclusive-pixels", action="store_true", help="take a width to be x2 - x1 + 1, as some scorers do"
    )
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")
    parser.add_argument("-o", "--output", type=Path, help="also save the figures, as .json or .csv")


def _dataset(args: argparse.Namespace) -> Dataset:
    """Every image, so that other splits' detections are not called unmatched; or a split with its own ids."""
    whole = dataset_from(argparse.Namespace(**vars(args) | {"split": None}))
    if not (args.split and args.detections and whole.format == "coco"):
        return whole
    alone, part = (
        open_dataset(args.dataset, images=args.images, split=args.split, boxless=args.boxless),
        whole.split(args.split),
    )
    return whole if (alone.images, alone.class_ids) == (part.images, part.class_ids) else alone


def run(args: argparse.Namespace) -> int:
    check_thresholds(args.iou, args.score)
    dataset = _dataset(args)
    source = args.model or args.detections
    if args.output:
        check_destination(args.output, dataset, source)
    with progress_bar() as progress:
        evaluation = evaluate(
            dataset,
            model=model_from(source, args.weights) if args.model else None,
            detections=read_detections(source, dataset, layout=args.layout) if args.detections else None,
            split=args.split,
            classes=args.classes,
            seen=args.include_seen,
            inclusive_pixels=args.inclusive_pixels,
            name=source.name or str(source),
            progress=progress,
        )
    card = Scorecard(evaluation, args.iou, args.score)
    if args.json:
        print_json(summary(card))
    else:
        print(as_text(card))
    if args.output:
        save_scorecards([card], args.output)
    return 0
