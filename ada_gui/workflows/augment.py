"""The adversary's distribution as training labels for other detectors."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from ada_gui.core.arrays import Boxes, Vector
from ada_gui.core.boxes import paired_iou
from ada_gui.core.dataset import Dataset
from ada_gui.core.distribution import BoxDistribution
from ada_gui.core.errors import BadArgument, ImageError
from ada_gui.core.files import atomic_folder, check_new_folder
from ada_gui.core.loss import Loss
from ada_gui.core.model import Model
from ada_gui.core.progress import Progress, silent, track, warn
from ada_gui.core.words import listed
from ada_gui.formats import WRITABLE_FORMATS, write_dataset
from ada_gui.solver.game import solve_game
from ada_gui.workflows.games import games_of
from ada_gui.workflows.holdout import scoring_images
from ada_gui.workflows.predict import matched_labels
from ada_gui.workflows.prepare import readable_images
from ada_gui.workflows.scenes import describer_of
from ada_gui.workflows.train import TrainOptions, train


@dataclass(frozen=True)
class AugmentOptions:
    mode: Literal["samples", "weighted"] = "samples"
    """`samples` redraws each box; `weighted` lists all of the adversary's boxes with a `weight`, in COCO."""
    format: str | None = None
    """The source's, by default."""
    copies: int = 1
    """How many independent samples of the dataset to write, each in a numbered folder if more than one."""
    min_iou: float = 0.85
    """The adversary may play only boxes that overlap the annotation this much. Left free, it strays far."""
    keep: float = 0.5
    """The weight that stays on the annotation as it was drawn."""
    seed: int = 0

    def __post_init__(self) -> None:
        if self.mode not in ("samples", "weighted"):
            raise BadArgument(f"{self.mode!r} is not a mode. Use samples or weighted.")
        if self.format not in (None, *WRITABLE_FORMATS):
            raise BadArgument(f"{self.format!r} is not a format. Use one of: {', '.join(WRITABLE_FORMATS)}.")
        if self.mode == "weighted" and (self.format not in (None, "coco") or self.copies != 1):
            raise BadArgument(
                "Weighted boxes are written once, and only COCO can hold them. Use samples instead."
            )
        if not (0 <= self.min_iou <= 1 and 0 <= self.keep <= 1 and self.copies >= 1 and self.seed >= 0):
            raise BadArgument("min_iou and keep must be in 0..1, copies at least 1, and the seed 0 or more.")


def _adversary(
    drawn: Vector, boxes: Boxes, psi: Vector, loss: Loss, options: AugmentOptions
) -> tuple[Boxes, Vector]:
    """`drawn` is the annotation as it was read. The game's first box is that, cut to its picture."""
    allowed = paired_iou(boxes[0], boxes) >= options.min_iou
    weights = (1 - options.keep) * solve_game(boxes[allowed], psi[allowed], loss).adversary
    weights[0] += options.keep
    played = np.vstack([drawn, boxes[allowed][1:]])
    return played[weights > 0], weights[weights > 0]


def adversarial_boxes(
    dataset: Dataset,
    options: AugmentOptions | None = None,
    *,
    model: Model | None = None,
    progress: Progress = silent,
) -> BoxDistribution:
    """Each annotation's distribution. Without a model, one is trained on the dataset first.

    Validation and test images keep their boxes. So do flagged boxes, and classes that the model lacks.
    """
    options, annotations = options or AugmentOptions(), dataset.annotations
    training = np.setdiff1d(np.arange(len(dataset.images)), scoring_images(dataset))
    if model is None:
        model = train(
            dataset.subset(training),
            TrainOptions(seed=options.seed, holdout=0, detection=False),
            progress=progress,
        )
    thetas = dict(zip(matched_labels(model, dataset).tolist(), model.theta, strict=True))
    if unknown := [dataset.classes[label] for label in np.unique(annotations.label) if label not in thetas]:
        warn(progress, f"Left as they are, because the model does not know them: {listed(unknown, 30)}.")
    played: list[tuple[Boxes, Vector]] = [(box[None], np.ones(1)) for box in annotations.boxes]
    readable = training[readable_images(dataset.subset(training), model.recipe, progress)]
    describer = describer_of(model, progress)
    for index in track(readable.tolist(), "Solving the games", progress):
        rows = dataset.rows_of(index)
        rows = rows[dataset.targets[rows] & np.isin(annotations.label[rows], list(thetas))]
        try:
            for row, boxes, features in games_of(describer, dataset, rows, keep=True) if len(rows) else ():
                psi = features @ thetas[annotations.label[row]]
                played[row] = _adversary(annotations.boxes[row], boxes, psi, model.loss, options)
        except ImageError as error:
            warn(progress, str(error))
    starts = np.r_[0, np.cumsum([len(weights) for _, weights in played], dtype=np.intp)]
    boxes = np.concatenate([np.empty((0, 4)), *(boxes for boxes, _ in played)])
    return BoxDistribution(dataset, starts, boxes, np.concatenate([[], *(weights for _, weights in played)]))


def _write_weighted(distribution: BoxDistribution, out: Path, progress: Progress) -> list[str]:
    dataset, owners = distribution.dataset, distribution.owners
    listed = dataset.annotations.take(owners)
    # Only the box as it was drawn keeps what else the source said of it, such as its polygon.
    drawn = (distribution.boxes == listed.boxes).all(axis=1) & np.r_[True, np.diff(owners) > 0]
    listed = replace(
        listed,
        ids=np.arange(1, len(owners) + 1),
        boxes=distribution.boxes,
        origin=np.where(drawn, listed.origin, -1),
    )
    extra = {"weight": distribution.weights, "instance": owners + 1.0}
    return write_dataset(replace(dataset, annotations=listed), out, "coco", extra=extra, progress=progress)


def augment(
    dataset: Dataset,
    out: str | Path,
    options: AugmentOptions | None = None,
    *,
    model: Model | None = None,
    progress: Progress = silent,
) -> list[str]:
    """Write adversarial labels to a new place. Returns notes on what the format could not hold."""
    options, out = options or AugmentOptions(), Path(out)
    check_new_folder(out)
    distribution = adversarial_boxes(dataset, options, model=model, progress=progress)
    if options.mode == "weighted":
        return _write_weighted(distribution, out, progress)
    rng = np.random.default_rng(options.seed)
    if options.copies == 1:
        return write_dataset(distribution.sample(rng), out, options.format, progress=progress)
    with atomic_folder(out) as folder:
        for copy in range(1, options.copies + 1):
            notes = write_dataset(
                distribution.sample(rng), folder / str(copy), options.format, progress=progress
            )
    return notes
