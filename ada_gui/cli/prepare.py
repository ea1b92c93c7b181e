"""Fill the feature cache. Other commands do so as they need; a rerun goes on where it stopped."""

import argparse

from ada_gui.cli.common import add_dataset_arguments, dataset_from, note, progress_bar
from ada_gui.cli.recipes import add_recipe_arguments, recipe_from
from ada_gui.core.cache import cache_root
from ada_gui.workflows.cluster import prepare_on_cluster
from ada_gui.workflows.prepare import extraction_cost, prepare


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dataset_arguments(parser)
    add_recipe_arguments(parser)
    parser.add_argument(
        "--estimate", action="store_true", help="only say how much time and disk it would take"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="spread the work over this Dask cluster")


def run(args: argparse.Namespace) -> int:
    dataset, recipe = dataset_from(args), recipe_from(args)
    estimate = f"{extraction_cost(dataset, recipe)}, in {cache_root()}"
    if args.estimate:
        print(estimate)
        return 0
    note(estimate)
    with progress_bar() as progress:
        if args.scheduler:
            ready = prepare_on_cluster(dataset, args.scheduler, recipe, progress=progress)
        else:
            ready = prepare(dataset, recipe, progress=progress)
    print(f"{len(ready.images)} of {len(dataset.images)} images are in the cache.")
    return 0
