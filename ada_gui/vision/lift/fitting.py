"""Fit a lift, streaming patch features from the cache."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from ada_gui.core.progress import Progress, Step
from ada_gui.vision.device import best_device, quick_products
from ada_gui.vision.lift.crops import Crop, Crops
from ada_gui.vision.lift.mirror import mirror_of
from ada_gui.vision.lift.network import Lift
from ada_gui.vision.lift.objective import Truth, patch_loss, reader_loss
from ada_gui.vision.lift.optimiser import Optimiser

STAGE = "Learning to find objects"
COLD_STEPS, WARM_STEPS = 24, 14
"""Times the root of the number of boxes, from nothing and from another lift."""
WARM_UP_STEPS = 20
WARM_RATE = 0.4
"""Weights that start from another lift move at this share of the usual rate."""
WHITENING_POWER = 0.35
"""A half would whiten fully, and make the noisiest directions as loud as the rest."""


def _collate(batch: Sequence[Crop], device: torch.device) -> tuple[Tensor, Tensor, Truth]:
    shapes = np.array([crop.patches.shape for crop in batch])
    patches = np.zeros((len(batch), *shapes.max(0)), np.float32)
    # One spare row keeps a batch with no annotations from being empty.
    padded = len(batch), max(len(crop.labels) for crop in batch) + 1
    boxes, labels = np.zeros((*padded, 4), np.float32), np.zeros(padded, np.int64)
    targets, ignored = np.zeros((2, *padded), bool)
    for at, crop in enumerate(batch):
        patches[at, : shapes[at, 0], : shapes[at, 1]], own = crop.patches, np.s_[at, : len(crop.labels)]
        boxes[own], labels[own], targets[own], ignored[own] = (
            crop.boxes,
            crop.labels,
            crop.targets,
            ~crop.targets,
        )
    unchecked = np.stack([crop.unchecked for crop in batch])
    columns = patches, shapes[:, [1, 0]].astype(np.float32), boxes, labels, targets, ignored, unchecked
    features, extents, *truth = (torch.from_numpy(column).to(device) for column in columns)
    return features, extents, Truth(*truth)


def _whitening(batches: Iterator[list[Crop]]) -> tuple[Tensor, Tensor]:
    """The patches' mean, and a matrix that partly decorrelates them, which speeds up the fit."""
    maps = (crop.patches for batch in islice(batches, 32) for crop in batch)
    sample = torch.from_numpy(np.concatenate([m.reshape(-1, m.shape[-1])[::5].copy() for m in maps]))
    mean = sample.mean(0)
    variances, axes = torch.linalg.eigh((sample - mean).T @ (sample - mean) / len(sample))
    variances = variances.clamp(min=0) + 0.01 * variances.mean() + 1e-6
    gains = variances**-WHITENING_POWER
    return mean, axes * gains / (variances * gains**2).mean().sqrt()


class _Handed(torch.nn.Module):
    """Additions to the class layers for mirrored pictures alone, in which a left hand is a right one."""

    def __init__(self, lift: Lift) -> None:
        super().__init__()
        self._layers = lift.patch_classes, lift.box_classes
        self.additions = torch.nn.ParameterList(torch.zeros_like(layer.weight) for layer in self._layers)

    def applied(self) -> ExitStack:
        stack = ExitStack()
        for layer, addition in zip(self._layers, self.additions, strict=True):
            stack.enter_context(layer.register_forward_hook(partial(self._add, addition)))
        return stack

    @staticmethod
    def _add(addition: Tensor, _layer: torch.nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
        return output + inputs[0] @ addition.T


def step_count(images: int, boxes: int, effort: float, warm: bool) -> int:
    """Many passes over a small dataset, and never fewer than two over a large one."""
    return math.ceil(effort * max((WARM_STEPS if warm else COLD_STEPS) * boxes**0.5, images / 2))


def fit_lift(
    crops: Crops,
    effort: float,
    seed: int,
    progress: Progress,
    start: Mapping[str, Tensor] | None = None,
    resume: int = 0,
) -> Lift:
    """`start` is another lift's weights. All of them but its classes' are taken as the starting point.

    With `resume`, its classes are the dataset's and are taken too, and the fit goes on for that many steps.
    """
    dataset = crops.dataset
    steps = resume or step_count(len(dataset.images), int(dataset.targets.sum()), effort, bool(start))
    progress(Step(STAGE, 0, steps))
    device, random = best_device(), torch.Generator().manual_seed(seed)
    batches = crops.batches(np.random.default_rng(seed))
    mean, whitening = (part.to(device) for part in _whitening(batches))
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        lift = Lift(len(mean), len(dataset.classes)).to(device)
    general = {name: value for name, value in (start or {}).items() if resume or "_classes." not in name}
    if general:
        # The stem is stored for raw features, and fitted for whitened ones.
        raw = general["stem.weight"].to(device)
        general["stem.weight"] = torch.linalg.solve(whitening, raw.T).T
        general["stem.bias"] = general["stem.bias"].to(device) + raw @ mean
        lift.load_state_dict(general, strict=False)
    mirror, handed = mirror_of(crops.recipe), _Handed(lift)
    paces = [(weights, WARM_RATE if name in general else 1) for name, weights in lift.named_parameters()]
    optimiser = Optimiser([*paces, *((weights, 1) for weights in handed.parameters())])

    def stem() -> tuple[Tensor, Tensor]:
        """The whitening, folded into the first layer rather than applied to every patch."""
        weight = lift.stem.weight @ whitening.T
        return weight, lift.stem.bias - (weight.float() * mean).sum(1)

    recent = 0.0
    for step in range(steps):
        batch, context = next(batches), ExitStack()
        if mirror and step % 2:
            batch, context = list(map(mirror.crop, batch)), handed.applied()
        patches, extents, truth = _collate(batch, device)
        with context:
            with quick_products():
                maps = lift(patches, extents, stem())
            loss = patch_loss(maps, truth) + reader_loss(lift, maps, truth, random)
        lift.zero_grad()
        handed.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(lift.parameters(), 2.0)
        optimiser.step(min((step + 1) / min(WARM_UP_STEPS, steps / 5), 1, 1.5 * (1 - step / steps)))
        recent += (loss.item() - recent) / min(step + 1, 30)
        progress(Step(STAGE, step + 1, steps, {"lift loss": recent} if step % 10 == 0 else {}))
    with torch.no_grad():
        lift.stem.weight.data, lift.stem.bias.data = stem()
    return lift.eval().requires_grad_(False)
