"""Decisions on whole pictures: into which splits they go, and which copies are dropped."""

from collections.abc import Iterable, Mapping

from ada_gui.core.splits import splits_by_image
from ada_gui.labels.decisions import Changes, Decision, Target
from ada_gui.labels.identity import ImageAnchor
from ada_gui.labels.review import Review


def move_images(review: Review, homes: Mapping[int, tuple[str, ...]]) -> Changes:
    """Put each of these images of the source into exactly these splits."""
    as_read = splits_by_image(review.dataset.splits, len(review.dataset.images))
    changes = {
        Target("split", image): None
        if set(splits) == set(as_read[image])
        else Decision("move", splits=splits)
        for image, splits in homes.items()
    }
    # It may have been taken out of one of them.
    for image in homes:
        if (earlier := review.decisions.get(Target("image", image))) and earlier.splits:
            changes[Target("image", image)] = None
    return {target: new for target, new in changes.items() if new != review.decisions.get(target)}


def keep_one_copy(review: Review, kept: int, copies: Iterable[int]) -> Changes:
    drop = Decision("delete", twin=ImageAnchor.of(review.dataset.images[kept]), finding="identical_image")
    return {Target("image", image): drop for image in copies if image != kept}
