"""From a folder of pictures and masks to a segmentation model."""

from dataclasses import replace

from ada_gui.core.errors import AdaError
from ada_gui.core.masks import MaskSet
from ada_gui.core.pinning import with_digest
from ada_gui.core.progress import Progress, silent, warn
from ada_gui.formats.masks.folders import open_masks
from ada_gui.formats.masks.legend import find_legend
from ada_gui.vision.segment.features import FeatureMaps
from ada_gui.workflows.segment.model import Segmenter, TrainOptions

__all__ = ["open_masks", "train_segmenter"]


def train_segmenter(
    data: MaskSet, options: TrainOptions | None = None, *, progress: Progress = silent
) -> Segmenter:
    """Every mask is checked before the slow work starts. Pictures without one, or unreadable, are skipped."""
    options = options or TrainOptions()
    options = replace(options, recipe=with_digest(options.recipe))
    if options.solutions < 1 or (options.steps is not None and options.steps < 1):
        raise AdaError("The numbers of steps and of solutions must be at least 1.")
    legend = find_legend(data, void=options.void, class_file=options.class_file, progress=progress)
    if bare := [image for image, mask in zip(data.images, data.masks, strict=True) if mask is None]:
        warn(progress, f"Skipped {len(bare)} picture(s) without a mask, such as {bare[0].path}.")

    from ada_gui.workflows.segment import fast, paper

    data, maps = data.labelled(), FeatureMaps(options.recipe, progress)
    readable = maps.prepare(data.images, progress)
    if not readable:
        raise AdaError(f"{data.source}: none of its pictures can be read.")
    recipe = paper if options.recipe.name == "paper" else fast
    return recipe.train(data.subset(readable), legend, maps, options, progress)
