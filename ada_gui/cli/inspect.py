"""Save the game of one annotation, as a figure or as arrays."""

import argparse
from pathlib import Path

from ada_gui.cli.common import add_dataset_arguments, dataset_from, model_from, progress_bar
from ada_gui.cli.recipes import positive
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.words import listed
from ada_gui.formats.sources import check_output
from ada_gui.workflows.inspect.export import check_suffix, save_game
from ada_gui.workflows.inspect.game import support
from ada_gui.workflows.inspect.rules import Rules
from ada_gui.workflows.inspect.subject import inspect_game


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, help="a model file, or `starter`")
    add_dataset_arguments(parser)
    add("--image", required=True, metavar="NAME", help="the image's file name, stem or id")
    add(
        "-o",
        "--output",
        metavar="OUT",
        required=True,
        type=Path,
        help="an .npz of arrays, or a .png, .svg or .pdf figure",
    )
    which = parser.add_mutually_exclusive_group().add_argument
    which("--annotation", metavar="ID", help="the annotation's id (default: the image's first)")
    which("--test-time", action="store_true", help="the game with no annotation, over the whole picture")
    add("--class", dest="play_as", metavar="NAME", help="play as this class of the model")
    add("--weights", type=Path, metavar="FILE", help="the backbone's weights, in place of a download")
    add("--loss", help="iou, or an IoU threshold such as 0.7 (default: the model's)")
    add("--strength", type=float, default=Rules.strength, help="a factor on theta (default 1)")
    add(
        "--boxes", type=positive, default=Rules.shown, metavar="N", help="how many boxes to show (default 30)"
    )


def run(args: argparse.Namespace) -> int:
    check_suffix(args.output)
    model, dataset = model_from(args.model, args.weights), dataset_from(args)
    rules = Rules(args.loss or model.loss, args.strength, args.boxes)
    image = dataset.find_image(args.image)
    check_output(args.output, dataset, args.model, args.weights)
    annotation = None if args.test_time else _annotation_row(dataset, image, args.annotation)
    with progress_bar() as progress:
        game, played_as = inspect_game(
            model, dataset, image, annotation, rules, play_as=args.play_as, progress=progress
        )
    title = f"{dataset.images[image].short_name}: {played_as}" + (
        " (test time)" if annotation is None else ""
    )
    save_game(game, dataset.images[image], args.output, title)
    solved = game.equilibrium
    print(
        f"{title}: value {solved.value:.4f}, expected loss {solved.expected_loss:.4f}, gap {solved.gap:.1e}; "
        f"the adversary plays {len(support(solved.adversary))} of {len(game.psi)} boxes. Saved {args.output}."
    )
    return 0


def _annotation_row(dataset: Dataset, image: int, wanted: str | None) -> int | None:
    rows = dataset.rows_of(image)
    if wanted is None:
        return int(rows[0]) if len(rows) else None
    ids = [str(identifier) for identifier in dataset.annotations.ids[rows]]
    if wanted not in ids:
        known = listed(ids, 30) or "none"
        raise AdaError(f"{dataset.images[image].name}: has no annotation {wanted!r}. Its ids are: {known}.")
    return int(rows[ids.index(wanted)])
