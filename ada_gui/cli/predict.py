"""Write a model's boxes as COCO results, in the dataset's ids. The dataset's own boxes play no part."""

import argparse
from pathlib import Path

from ada_gui.cli.common import add_dataset_arguments, dataset_from, model_from, progress_bar
from ada_gui.core.files import check_writable
from ada_gui.core.model import DECODERS
from ada_gui.formats import write_detections
from ada_gui.formats.sources import source_files
from ada_gui.workflows.predict import Task, predict, with_model_classes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, help="a model file, or `starter`")
    add_dataset_arguments(parser)
    add("-o", "--output", type=Path, required=True, metavar="RESULTS.json")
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
    add(
        "--weights",
        type=Path,
        metavar="FILE",
        help="the backbone's weights, if moved or not to be downloaded",
    )


def run(args: argparse.Namespace) -> int:
    model = model_from(args.model, args.weights)
    dataset = with_model_classes(dataset_from(args), model)
    check_writable(args.output, [*source_files(dataset), args.model, args.weights])
    with progress_bar() as progress:
        task: Task = args.task or ("localize" if args.decoder else "detect")
        detections = predict(model, dataset, task, decoder=args.decoder, progress=progress)
    write_detections(args.output, detections, dataset)
    print(f"Wrote {len(detections)} boxes on {len(dataset.images)} images to {args.output}")
    return 0
