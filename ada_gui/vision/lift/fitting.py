"""Fit a lift, streaming patch features from the cache."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ada_gui.core.arrays import Boxes, Indices, Mask, Matrix
from ada_gui.core.progress import Progress, Step
from ada_gui.vision.device import best_device
from ada_gui.vision.lift.network import Lift
from ada_gui.vision.lift.objective import Truth, patch_loss, reader_loss
from ada_gui.vision.lift.optimiser import Optimiser

STAGE = "Learning to find objects"
BATCH = 4
COLD_STEPS, WARM_STEPS = 40, 20
"""Times the root of the number of pictures, from nothing and from another lift."""
WARM_UP_STEPS = 20
WARM_RATE = 0.4
"""Weights that start from another lift move at this share of the usual rate."""
WHITENING_POWER = 0.35
"""A half would whiten fully, and make the noisiest directions as loud as the rest."""


@dataclass(frozen=True)
class Lesson:
    """One training picture."""

    patches: Callable[[], Matrix]
    """Loads its (rows, columns, channels) features."""
    boxes: Callable[[], Boxes]
    """Gives its boxes for one visit, as shares of its width and height."""
    aspect: float
    labels: Indices
    targets: Mask
    """False for the boxes that are neither targets nor negatives."""


def _batches(lessons: Sequence[Lesson], rng: np.random.Generator) -> Iterator[list[Lesson]]:
    """Endless shuffled passes, with pictures of like shape together so that little is padding."""
    aspects = np.log([lesson.aspect for lesson in lessons])
    while True:
        order = np.argsort(aspects + rng.normal(0, 0.02, len(lessons)))
        for start in rng.permutation(np.arange(0, len(order), BATCH)):
            yield [lessons[index] for index in order[start : start + BATCH]]


def _collate(batch: Sequence[Lesson], device: torch.device) -> tuple[Tensor, Tensor, Truth]:
    maps = [lesson.patches() for lesson in batch]
    shapes = np.array([features.shape for features in maps])
    patches = np.zeros((len(batch), *shapes.max(0)), np.float32)
    for padded, features in zip(patches, maps, strict=True):
        padded[: features.shape[0], : features.shape[1]] = features
    extents = torch.tensor(shapes[:, [1, 0]], dtype=torch.float32, device=device)

    def column(values: list[np.ndarray], filler: float) -> Tensor:
        # One spare row keeps a batch with no annotations from being empty.
        rows = [
            torch.tensor(np.concatenate([value, np.full((1, *value.shape[1:]), filler, value.dtype)]))
            for value in values
        ]
        return pad_sequence(rows, batch_first=True).to(device)

    boxes = column([lesson.boxes().astype(np.float32) for lesson in batch], 0) * extents.repeat(1, 2)[:, None]
    labels = column([lesson.labels.astype(np.int64) for lesson in batch], 0)
    targets, ignored = (
        column([lesson.targets for lesson in batch], 0),
        column([~lesson.targets for lesson in batch], 0),
    )
    return torch.from_numpy(patches).to(device), extents, Truth(boxes, labels, targets, ignored)


def _whitening(lessons: Sequence[Lesson], rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """The patches' mean, and a matrix that partly decorrelates them, which speeds up the fit."""
    chosen = rng.permutation(len(lessons))[:128]
    maps = (lessons[index].patches() for index in chosen)
    sample = torch.from_numpy(
        np.concatenate([rng.permutation(m.reshape(-1, m.shape[-1]))[:128] for m in maps])
    ).float()
    mean = sample.mean(0)
    variances, axes = torch.linalg.eigh((sample - mean).T @ (sample - mean) / len(sample))
    variances = variances.clamp(min=0) + 0.01 * variances.mean() + 1e-6
    gains = variances**-WHITENING_POWER
    return mean, axes * gains / (variances * gains**2).mean().sqrt()


def step_count(images: int, effort: float, warm: bool) -> int:
    """Many passes over a small dataset, and never fewer than two over a large one."""
    return math.ceil(effort * max((WARM_STEPS if warm else COLD_STEPS) * images**0.5, 2 * images / BATCH))


def fit_lift(
    lessons: Sequence[Lesson],
    classes: int,
    effort: float,
    seed: int,
    progress: Progress,
    start: Mapping[str, Tensor] | None = None,
) -> Lift:
    """`start` is another lift's weights. All of them but its classes' are taken as the starting point."""
    steps = step_count(len(lessons), effort, bool(start))
    progress(Step(STAGE, 0, steps))
    device, rng, random = best_device(), np.random.default_rng(seed), torch.Generator().manual_seed(seed)
    mean, whitening = (part.to(device) for part in _whitening(lessons, rng))
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        lift = Lift(len(mean), classes).to(device)
    general = {name: value for name, value in (start or {}).items() if "_classes." not in name}
    if general:
        # The stem is stored for raw features, and fitted for whitened ones.
        raw = general["stem.weight"].to(device)
        general["stem.weight"] = torch.linalg.solve(whitening, raw.T).T
        general["stem.bias"] = general["stem.bias"].to(device) + raw @ mean
        lift.load_state_dict(general, strict=False)
    optimiser = Optimiser(
        (weights, WARM_RATE if name in general else 1) for name, weights in lift.named_parameters()
    )

    def stem() -> tuple[Tensor, Tensor]:
        """The whitening, folded into the first layer rather than applied to every patch."""
        weight = lift.stem.weight @ whitening.T
        return weight, lift.stem.bias - weight @ mean

    batches, recent = _batches(lessons, rng), 0.0
    for step in range(steps):
        patches, extents, truth = _collate(next(batches), device)
        maps = lift(patches, extents, stem())
        loss = patch_loss(maps, truth) + reader_loss(lift, maps, truth, random)
        lift.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(lift.parameters(), 2.0)
        optimiser.step(min((step + 1) / WARM_UP_STEPS, 1, 1.5 * (1 - step / steps)))
        recent += (loss.item() - recent) / min(step + 1, 30)
        progress(Step(STAGE, step + 1, steps, {"lift loss": recent} if step % 10 == 0 else {}))
    with torch.no_grad():
        lift.stem.weight.data, lift.stem.bias.data = stem()
    return lift.eval().requires_grad_(False)
