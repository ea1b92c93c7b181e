"""Run experiments from the choice of images to the exported tables."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from ada_gui import __version__
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import BadArgument
from ada_gui.core.progress import Progress, silent
from ada_gui.core.recipe import Cost, Recipe
from ada_gui.formats.sources import check_output
from ada_gui.solver.metrics.resampling import DRAWS, resample
from ada_gui.workflows.experiment.bench import Bench
from ada_gui.workflows.experiment.comparing import run_repeat, summarise
from ada_gui.workflows.experiment.designs import DESIGNS, Comparison, Design, on_backbone
from ada_gui.workflows.experiment.export import export_table
from ada_gui.workflows.experiment.options import ExperimentOptions
from ada_gui.workflows.experiment.sampling import Parts, choose_images, divide, under_condition
from ada_gui.workflows.experiment.table import Block, Table
from ada_gui.workflows.levels import settled
from ada_gui.workflows.prepare import extraction_cost, prepare
from ada_gui.workflows.train import TrainOptions


def experiment(
    name: str,
    dataset: Dataset,
    out: Path,
    options: ExperimentOptions | None = None,
    *,
    progress: Progress = silent,
) -> Table:
    """Run one of `DESIGNS` and export it into the folder `out`. Work saved there is not done again."""
    return experiments([name], dataset, out, options, progress=progress)[0]


def experiments(
    names: Sequence[str],
    dataset: Dataset,
    out: Path,
    options: ExperimentOptions | None = None,
    *,
    progress: Progress = silent,
) -> list[Table]:
    """Several experiments on the same images, each exported as it ends."""
    options, out = options or ExperimentOptions(), Path(out)
    plans = {name: _plan(name, options, dataset) for name in names}
    for name in names:
        for suffix in (".json", ".csv", ".png"):
            check_output(out / f"{name}{suffix}", dataset)
    pool, test = choose_images(dataset, options, progress)
    for recipe in _recipes(names, options, dataset):
        pool, test = (prepare(part, recipe, progress=progress) for part in (pool, test))
    runner = _Runner(divide(pool, test, options.seed, progress), options, out / "runs", progress)
    tables = []
    for name, plan in plans.items():
        blocks = tuple(runner.block(comparison, recipe) for comparison, recipe in plan)
        tables.append(_table(name, blocks, runner.parts, options))
        export_table(tables[-1], out)
    return tables


def extraction_needed(
    names: Sequence[str], dataset: Dataset, options: ExperimentOptions, *, progress: Progress = silent
) -> Cost:
    parts = choose_images(dataset, options, progress)
    costs = [extraction_cost(part, recipe) for recipe in _recipes(names, options, dataset) for part in parts]
    return sum(costs, Cost())


def _plan(name: str, options: ExperimentOptions, dataset: Dataset) -> list[tuple[Comparison, Recipe]]:
    if name not in DESIGNS:
        raise BadArgument(f"No experiment is called {name!r}. Use one of: {', '.join(DESIGNS)}.")
    design = DESIGNS[name]
    if not design.per_backbone:
        return [(comparison, settled(options.recipe, dataset)) for comparison in design.comparisons]
    recipes = [options.recipe_for(backbone) for backbone in options.backbones] or [options.recipe]
    return [
        (on_backbone(comparison, recipe.backbone), settled(recipe, dataset))
        for recipe in recipes
        for comparison in design.comparisons
    ]


def _recipes(names: Sequence[str], options: ExperimentOptions, dataset: Dataset) -> list[Recipe]:
    return list(dict.fromkeys(recipe for name in names for _, recipe in _plan(name, options, dataset)))


class _Runner:
    """Keeps the latest bench, whose examples are large, for the comparisons that can share it."""

    def __init__(self, parts: Parts, options: ExperimentOptions, folder: Path, progress: Progress) -> None:
        self.parts, self._options, self._folder, self._progress = parts, options, folder, progress
        self._weights = resample(len(parts.test.images), np.random.default_rng(options.seed))
        self._bench: Bench | None = None

    def block(self, comparison: Comparison, recipe: Recipe) -> Block:
        options, repeats = self._options, []
        for seed in range(options.seed, options.seed + comparison.repeats):
            parts = under_condition(self.parts, comparison, seed)
            shared = TrainOptions(recipe=recipe, passes=options.passes, seed=seed, effort=options.effort)
            bench = Bench(parts.training, shared, self._folder, self._progress)
            if self._bench is None or self._bench.folder != bench.folder:
                self._bench = bench
            repeats.append(run_repeat(comparison, self._bench, parts, options.l2_grid, self._weights))
        return summarise(comparison, repeats, options.seed)


def _features(recipe: Recipe, design: Design) -> str:
    backbone = "" if design.per_backbone else f" on {recipe.backbone}"
    if recipe.name == "fast":
        return f"The fast recipe{backbone}; all methods share one lift."
    source = {"edgeboxes": "EdgeBoxes", "dense": "evenly spread boxes", "file": "imported proposals"}[
        recipe.proposals
    ]
    pooling = (
        "warped crops" if recipe.pooling == "crops" else f"a shared map of {recipe.whole_patches} patches"
    )
    return f"The paper recipe{backbone}: {recipe.proposal_count} {source}, from {pooling}."


def _table(name: str, blocks: tuple[Block, ...], parts: Parts, options: ExperimentOptions) -> Table:
    design, source = DESIGNS[name], parts.test.source
    images = {role: [image.id for image in part.images] for role, part in vars(parts).items()}
    counts = ", ".join(f"{len(ids)} {role}" for role, ids in images.items())
    decoders = ", and every decoder," if design.comparisons[0].task == "localize" else ""
    grid = ", ".join(f"{l2:g}" for l2 in options.l2_grid)
    notes = [
        f"{source.name}: {counts} images; {len(parts.test.classes)} of its classes; seed {options.seed}.",
        _features(options.recipe, design),
        f"Every method tried L2 {grid}{decoders} on the validation images.",
        f"Brackets are 95% intervals from {DRAWS} resamples of the test images; differences are paired.",
    ]
    if design.printed_on:
        notes.append(
            f"The paper's printed figures are on other data ({design.printed_on}) and are not comparable."
        )
    settings = {"ada": __version__, "dataset": str(source), **asdict(options), "images": images}
    return Table(name, design.title, parts.test.classes, blocks, design.printed_on, tuple(notes), settings)
