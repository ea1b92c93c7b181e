"""Rerun the paper's tables on a dataset. Run the same command again to resume."""

import argparse
from pathlib import Path

from ada_gui.cli.common import add_dataset_arguments, dataset_from, names, note, progress_bar
from ada_gui.cli.recipes import add_recipe_arguments, positive, recipe_from
from ada_gui.workflows.experiment.designs import DESIGNS
from ada_gui.workflows.experiment.export import as_markdown
from ada_gui.workflows.experiment.options import PAPER_BACKBONES, ExperimentOptions


def experiment_names(text: str) -> list[str]:
    """An argument type for `table1`, `1,2`, `stress` or `all`."""
    chosen = [f"table{name}" if name.isdecimal() else name.lower() for name in names(text)]
    if chosen == ["all"]:
        return list(DESIGNS)
    if not chosen or not set(chosen) <= set(DESIGNS):
        raise argparse.ArgumentTypeError(f"{text!r} is not among {', '.join(DESIGNS)} and all")
    return chosen


def numbers(text: str) -> tuple[float, ...]:
    return tuple(map(float, names(text)))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    usual, add = ExperimentOptions(), parser.add_argument
    add("name", type=experiment_names, help="table1 to table6, stress, several with commas, or all")
    add_dataset_arguments(parser)
    add(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="the folder for tables and saved runs"
    )
    add("--classes", type=names, metavar="A,B", help="default: all")
    add("--train-images", type=positive, metavar="N", help="at most N to train and tune on (default: all)")
    add("--test-images", type=positive, metavar="N", help="at most N to test on (default: all)")
    add(
        "--l2",
        type=numbers,
        default=usual.l2_grid,
        metavar="A,B",
        help="the values that every method tries (default: %(default)s)",
    )
    add("--passes", type=positive, default=usual.passes, metavar="N", help="default: %(default)s")
    add("--effort", type=float, default=usual.effort, help="fast recipe: a factor on the lift's fitting time")
    add("--seed", type=int, default=usual.seed, help="default: %(default)s")
    add(
        "--backbones",
        type=names,
        default=(),
        metavar="A,B=FILE",
        help=f"table6: backbones, with weights files if need be (the paper's: {','.join(PAPER_BACKBONES)})",
    )
    add_recipe_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from ada_gui.workflows.experiment.run import experiments, extraction_needed

    options = ExperimentOptions(
        classes=args.classes,
        train_images=args.train_images,
        test_images=args.test_images,
        recipe=recipe_from(args),
        backbones=args.backbones,
        l2_grid=args.l2,
        passes=args.passes,
        effort=args.effort,
        seed=args.seed,
    )
    dataset = dataset_from(args)
    with progress_bar() as progress:
        if (cost := extraction_needed(args.name, dataset, options, progress=progress)).images:
            note(f"{cost}.")
        tables = experiments(args.name, dataset, args.output, options, progress=progress)
    print("\n".join(as_markdown(table) for table in tables), end="")
    note(f"Wrote Markdown, LaTeX, CSV, JSON and plots to {args.output}")
    return 0
