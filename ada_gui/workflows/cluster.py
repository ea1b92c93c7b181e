"""Fill the cache from a Dask cluster whose workers see the same pictures and cache folder."""

import os
from functools import lru_cache
from pathlib import Path

from ada_gui.core.cache import cache_root
from ada_gui.core.dataset import Dataset, Image
from ada_gui.core.errors import AdaError, ImageError
from ada_gui.core.progress import Progress, Step, silent, warn
from ada_gui.core.recipe import FAST, Recipe
from ada_gui.workflows.levels import settled
from ada_gui.workflows.scenes import open_features

IMAGES_PER_TASK = 32
TASKS_AT_LEAST = 16
CONNECT_SECONDS = 10

_worker_store = lru_cache(maxsize=1)(open_features)


def _extract(images: list[Image], recipe: Recipe, cache: Path) -> list[str]:
    """Runs on a worker, and returns its warnings."""
    os.environ["ADA_CACHE_DIR"] = str(cache)
    steps: list[Step] = []
    _worker_store(recipe).prepare(images, steps.append)
    return [step.warning for step in steps if step.warning]


def prepare_on_cluster(
    dataset: Dataset, scheduler: str, recipe: Recipe = FAST, *, progress: Progress = silent
) -> Dataset:
    """As `prepare`. Dask hands a lost worker's images to another, which skips those already cached."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError as error:
        raise AdaError('A cluster needs Dask. In ADA\'s folder, run: pip install ".[cluster]"') from error
    recipe = settled(recipe, dataset)
    store = open_features(recipe)

    def cached(image: Image) -> bool:
        try:
            return store.is_cached(image)
        except ImageError:  # The worker that tries it will say why.
            return False

    absent = [image for image in dataset.images if not cached(image)]
    size = min(max(len(absent) // TASKS_AT_LEAST, 1), IMAGES_PER_TASK)
    tasks = [absent[start : start + size] for start in range(0, len(absent), size)]
    stage, done, unreadable = "Extracting on the cluster", 0, 0
    progress(Step(stage, 0, len(absent)))
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AdaError(
            f"{scheduler}: no Dask scheduler answers there ({error}). Check the address."
        ) from error
    with client:
        futures = client.map(_extract, tasks, recipe=recipe, cache=cache_root().parent.resolve(), pure=False)
        sizes = dict(zip(futures, map(len, tasks), strict=True))
        for future in as_completed(futures, loop=client.loop):
            try:
                warnings = future.result()
            except KilledWorker as error:
                raise AdaError(
                    f"{scheduler}: workers keep dying, perhaps for lack of memory. Rerun to resume."
                ) from error
            for message in warnings:
                warn(progress, message)
            done, unreadable = done + sizes[future], unreadable + len(warnings)
            progress(Step(stage, done, len(absent)))
    ready = [index for index, image in enumerate(dataset.images) if cached(image)]
    if not ready or len(ready) + unreadable < len(dataset.images):
        raise AdaError(
            f"{cache_root()}: the workers' results did not arrive here. Every machine must see the pictures, "
            "and the folder that ADA_CACHE_DIR names, under the same paths."
        )
    return dataset.subset(ready)
