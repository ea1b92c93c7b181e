"""Write a model's boxes as COCO results in the dataset's ids, or as labels. Its own boxes play no part."""

import argparse
from pathlib import Path

from ada_gui.cli.common import add_dataset_arguments, dataset_from, model_from, note, progress_bar
from ada_gui.cli.recipes import announce_cost
from ada_gui.core.errors import BadArgument
from ada_gui.core.model import DECODERS
from ada_gui.formats import WRITABLE_FORMATS, write_detections
from ada_gui.formats.sources import check_output
from ada_gui.workflows.predict import Task, predict
from ada_gui.workflows.prelabel import MIN_SCORE, prelabel


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, help="a model file, or `starter`")
    add_dataset_arguments(parser)
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="a .json file, or a folder for --to")
    add(
        "--task",
        choices=("localize", "detect"),
        help="localize: one box per image and class; detect (default): every object, with a calibrated score",
    )
    add(
        "--decoder",
        choices=DECODERS,
        help="how localize picks its box; f is the paper's (default: the model's)",
    )
    add("--to", type=str.lower, choices=WRITABLE_FORMATS, help="write a labelled dataset in this format")
    add("--min-score", type=float, help=f"with --to, the least score of a label (default: {MIN_SCORE})")
    add(
        "--weights",
        type=Path,
        metavar="FILE",
        help="the backbone's weights, if moved or not to be downloaded",
    )


def _write_labels(args: argparse.Namespace) -> int:
    if args.decoder or args.task == "localize":
        raise BadArgument("--to writes detections. Leave out --task localize and --decoder.")
    model, dataset = model_from(args.model, args.weights), dataset_from(args)
    min_score = MIN_SCORE if args.min_score is None else args.min_score
    announce_cost(dataset, model.recipe)
    with progress_bar() as progress:
        notes = prelabel(model, dataset, args.output, args.to, min_score=min_score, progress=progress)
    for line in notes:
        note(line)
    print(f"Wrote {args.output}")
    return 0


def run(args: argparse.Namespace) -> int:
    if args.to:
        return _write_labels(args)
    if args.min_score is not None:
        raise BadArgument("--min-score goes with --to. COCO results keep every box, with its score.")
    model = model_from(args.model, args.weights)
    dataset = dataset_from(args)
    check_output(args.output, dataset, args.model, args.weights)
    announce_cost(dataset, model.recipe)
    with progress_bar() as progress:
        task: Task = args.task or ("localize" if args.decoder else "detect")
        detections = predict(model, dataset, task, decoder=args.decoder, progress=progress)
    write_detections(args.output, detections, dataset)
    print(f"Wrote {len(detections)} boxes on {len(dataset.images)} images to {args.output}")
    return 0
