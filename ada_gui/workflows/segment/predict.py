"""Running a segmentation model over a folder."""

from contextlib import suppress
from dataclasses import replace

from ada_gui.core.cache import image_digest
from ada_gui.core.errors import ImageError
from ada_gui.core.masks import MaskSet
from ada_gui.core.progress import Progress, silent, track
from ada_gui.formats.masks.folders import read_labels
from ada_gui.vision.segment.features import FeatureMaps
from ada_gui.workflows.segment.corpus import Corpus
from ada_gui.workflows.segment.model import Segmenter


def segment(model: Segmenter, data: MaskSet, *, truth: bool = True, progress: Progress = silent) -> Corpus:
    """The pictures' probabilities, ready to decode. Masks only serve to score; `truth=False` ignores them."""
    about = model.about
    if not truth:
        data = replace(data, masks=[None] * len(data))
    for index in track([index for index, mask in enumerate(data.masks) if mask], "Reading masks", progress):
        read_labels(data, index, about.legend)  # A bad mask is better heard of before the slow part.

    from ada_gui.workflows.segment import fast, paper

    maps = FeatureMaps(about.recipe, progress)
    data = data.subset(maps.prepare(data.images, progress))
    recipe = paper if about.recipe.name == "paper" else fast
    return Corpus(data, about.legend, about.tuning, recipe.predictor(model, maps), progress)


def unseen_pictures(model: Segmenter, data: MaskSet) -> list[int]:
    """The pictures that the model's weights were not fitted to, told by their content."""
    seen, unseen = set(model.about.learned_from), []
    for index, image in enumerate(data.images):
        with suppress(ImageError):
            if image_digest(image) not in seen:
                unseen.append(index)
    return unseen
