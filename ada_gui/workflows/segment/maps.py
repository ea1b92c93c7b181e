"""Decoding the probability maps of someone else's network."""

from collections.abc import Sequence
from pathlib import Path

from ada_gui.core.errors import AdaError
from ada_gui.core.masks import MaskSet
from ada_gui.core.progress import Progress, silent, track, warn
from ada_gui.formats.masks.folders import match_masks, read_labels
from ada_gui.formats.masks.legend import legend_of_channels
from ada_gui.formats.masks.probabilities import ProbabilityMaps
from ada_gui.solver.segment.pooling import pool_pixels
from ada_gui.solver.segment.regression import calibrated
from ada_gui.workflows.segment.corpus import Corpus
from ada_gui.workflows.segment.model import Tuning
from ada_gui.workflows.segment.tuning import sample_pixels, tune


def segment_maps(
    folder: str | Path,
    *,
    masks: str | Path | None = None,
    held_out: tuple[str | Path, str | Path] | None = None,
    logits: bool = False,
    void: Sequence[int | str] = (),
    class_file: Path | None = None,
    progress: Progress = silent,
) -> Corpus:
    """A folder of .npy maps, ready to decode.

    `masks` only serve to score. `held_out` is another folder of maps and the folder of their masks, which
    calibrate the probabilities and say how far `best` may go. Channel k is the class numbered k in the masks.
    """
    maps = ProbabilityMaps(Path(folder), logits=logits)
    data = _paired(maps, Path(folder), masks, progress)
    if held_out is None:
        tuning, examples = Tuning(), data
    else:
        held_maps = ProbabilityMaps(Path(held_out[0]), logits=logits)
        if held_maps.classes != maps.classes:
            raise AdaError(
                f"{held_out[0]}: has {held_maps.classes} classes, and {folder} has {maps.classes}."
            )
        examples = _paired(held_maps, Path(held_out[0]), held_out[1], progress).labelled()
    legend = legend_of_channels(examples, maps.classes, void=void, class_file=class_file, progress=progress)
    if held_out is not None:
        tuning = tune(
            [
                sample_pixels(
                    held_maps.read(image), read_labels(examples, index, legend), len(examples), index
                )
                for index, image in enumerate(track(examples.images, "Calibrating", progress))
            ]
        )
    return Corpus(
        data,
        legend,
        tuning,
        lambda image: pool_pixels(calibrated(maps.read(image), tuning.scale, tuning.bias)),
        progress,
    )


def _paired(maps: ProbabilityMaps, folder: Path, masks: str | Path | None, progress: Progress) -> MaskSet:
    if masks is None:
        return MaskSet(folder, maps.images, [None] * len(maps.images))
    found = match_masks(masks, [str(image.id) for image in maps.images])
    if not any(found):
        raise AdaError(f"{masks}: has no mask named like a map, such as {maps.images[0].id}.png.")
    if bare := [image.name for image, mask in zip(maps.images, found, strict=True) if mask is None]:
        warn(progress, f"{masks}: has no mask for {len(bare)} map(s), such as {bare[0]}.")
    return MaskSet(Path(masks), maps.images, found)
