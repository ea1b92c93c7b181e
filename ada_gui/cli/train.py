"""Train a model on the training split, or on all but a seeded share if the dataset has no split."""

import argparse
from pathlib import Path

from ada_gui.cli.common import add_dataset_arguments, dataset_from, names, progress_bar
from ada_gui.cli.recipes import add_recipe_arguments, announce_cost, recipe_from
from ada_gui.core.model import METHODS, save_model
from ada_gui.core.words import count
from ada_gui.formats.sources import check_output
from ada_gui.workflows.train import TrainOptions, train


def add_arguments(parser: argparse.ArgumentParser) -> None:
    usual, add = TrainOptions(), parser.add_argument
    add_dataset_arguments(parser)
    add("-o", "--output", type=Path, required=True, metavar="MODEL", help="the model file to write")
    add("--classes", type=names, metavar="A,B", help="default: all")
    add("--method", choices=METHODS, default=usual.method, help="default: %(default)s")
    add("--loss", default=usual.loss, help="iou for 1 - IoU (default), or a threshold such as 0.7")
    add("--augmentation", default=usual.augmentation, help="none (default), jitter, t50 to t80, or topK")
    add("--l2", type=float, default=usual.l2, help="the penalty on theta (default %(default)s)")
    add("--passes", type=int, default=usual.passes, help="of theta over the images (default %(default)s)")
    add(
        "--effort", type=float, default=usual.effort, help="fast recipe: fit the lift this many times as long"
    )
    add("--holdout", type=float, metavar="SHARE", help="of images to leave unseen (0.2 if there is no split)")
    add("--from-scratch", action="store_true", help="fast recipe: take nothing from the starter model")
    add("--seed", type=int, default=usual.seed)
    add_recipe_arguments(parser)


def run(args: argparse.Namespace) -> int:
    options = TrainOptions(
        classes=args.classes,
        method=args.method,
        recipe=recipe_from(args),
        loss=args.loss,
        augmentation=args.augmentation,
        l2=args.l2,
        passes=args.passes,
        seed=args.seed,
        holdout=0.0 if args.split and args.holdout is None else args.holdout,
        effort=args.effort,
        head_start=not args.from_scratch,
    )
    dataset = dataset_from(args)
    check_output(args.output, dataset, args.weights)
    announce_cost(dataset, options.recipe)
    with progress_bar() as progress:
        model = train(dataset, options, progress=progress)
    save_model(model, args.output)
    record = model.training
    print(f"Trained on {record.summary}")
    learned = f"{count(len(model.classes), 'class')}, {count(record.annotations, 'annotation')}"
    print(f"{learned}; decoder {model.decoder}.")
    print(f"Objective {record.objective[-1]:.4f}, feature mismatch {record.feature_mismatch[-1]:.4f}.")
    print(f"Saved {args.output}")
    return 0
