"""The arguments that choose a recipe, for every command that extracts features."""

import argparse
from dataclasses import replace
from pathlib import Path

from ada_gui.cli.common import note
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.pinning import with_digest
from ada_gui.core.recipe import DETAILS, FAST, PAPER, Recipe


def positive(text: str) -> int:
    """An argument type for counts."""
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not 1 or more")
    return int(text)


def add_detail_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--detail",
        choices=DETAILS,
        help="how closely small objects are looked at: low takes half the time of normal, and high twice",
    )


def announce_cost(dataset: Dataset, recipe: Recipe) -> None:
    """Say what a long extraction will take, while there is still time to stop it."""
    from ada_gui.workflows.prepare import extraction_cost

    if (cost := extraction_cost(dataset, recipe)).is_long:
        quicker = (
            " --detail low is quicker."
            if recipe.chooses_levels and not recipe.levels and recipe.detail != "low"
            else ""
        )
        note(f"{cost}.{quicker}")


def add_recipe_arguments(parser: argparse.ArgumentParser) -> None:
    add_detail_argument(parser)
    add = parser.add_argument_group("features").add_argument
    add(
        "--recipe",
        choices=("fast", "paper"),
        default="fast",
        help="fast: DINOv2 and dense boxes (default); paper: VGG16 and EdgeBoxes",
    )
    add("--backbone", metavar="NAME", help="a timm model; the paper recipe also takes alexnet and resnet101")
    add("--weights", type=Path, metavar="FILE", help="the backbone's weights, in place of a download")
    add(
        "--patches",
        type=positive,
        metavar="N",
        help="see each picture whole at about N patches, whatever the sizes of its boxes",
    )
    add("--proposals", metavar="SOURCE", help="dense, edgeboxes, or a file of COCO results")
    add("--proposal-count", type=positive, metavar="N", help=f"per image (default {PAPER.proposal_count})")
    add("--edge-model", type=Path, metavar="FILE", help="the structured forest's model.yml.gz, for EdgeBoxes")
    add(
        "--pooling",
        choices=("shared", "crops"),
        help="paper recipe: pool boxes from one feature map (default), or warp each crop",
    )


def _existing(path: Path, flag: str, expected: str) -> str:
    """The path in a form that still holds when the model is opened from another folder."""
    if not path.is_file():
        raise AdaError(f"{path}: no such file. {flag} takes {expected}.")
    return str(path.resolve())


def recipe_from(args: argparse.Namespace) -> Recipe:
    given = {
        name: getattr(args, name) for name in ("backbone", "detail", "patches", "proposal_count", "pooling")
    }
    if args.backbone:
        given["backbone"] = args.backbone.removeprefix("timm/")
    if args.weights:
        given["weights"] = _existing(args.weights, "--weights", "a .safetensors or .pth file")
    if args.proposals in (None, "dense", "edgeboxes"):
        given["proposals"] = args.proposals
    else:
        given["proposals"] = "file"
        given["proposal_file"] = _existing(
            Path(args.proposals), "--proposals", "dense, edgeboxes or a file of COCO results"
        )
    if args.edge_model:
        given["edge_model"] = _existing(args.edge_model, "--edge-model", "OpenCV's model.yml.gz")
    recipe = replace(
        PAPER if args.recipe == "paper" else FAST,
        **{name: value for name, value in given.items() if value is not None},
    )
    if recipe.edge_model and recipe.proposals != "edgeboxes":
        raise AdaError(f"{args.edge_model}: only EdgeBoxes uses an edge model. Add --proposals edgeboxes.")
    if recipe.pooling == "crops" and recipe.name != "paper":
        raise AdaError("Only the paper recipe warps crops. Add --recipe paper, or drop --pooling.")
    if args.detail and not recipe.chooses_levels:
        raise AdaError(
            "--detail is for the fast recipe's own choice of scale. Drop it, or --patches and --proposals."
        )
    return with_digest(recipe)
