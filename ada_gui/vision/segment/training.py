"""Training the head on small crops, from a pool of pictures that never outgrows its memory."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torch.optim.lr_scheduler import LambdaLR

from ada_gui.core.arrays import Arrays, Matrix
from ada_gui.core.masks import VOID, Labels, resize_nearest
from ada_gui.core.progress import Progress, Step, track
from ada_gui.vision.device import best_device
from ada_gui.vision.segment.features import DETAIL, FeatureMap
from ada_gui.vision.segment.network import CELL, Head, head_arrays, standard_detail

POOL_BYTES = 1 << 30
WIDE, NARROW = 128, 24
"""The head's channels on the grid of patches, and on the finer grid of cells."""
CROP = 6
"""Patches along a crop's side."""
BATCH = 48
AIMED_SHARE = 0.6
"""How many crops are aimed at a class drawn evenly, so that thin and rare things are seen often enough."""
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.05
DROPOUT = 0.4
DEPTH_GAINS = (0.25, 0.5, 1.0, 1.0)
"""Early blocks tell of light and texture, which vary with the place, so they are learned more slowly."""
EMBEDDING_RATE = 0.3
"""The first layer's share of the learning rate. Its many inputs move together."""


class Example:
    """One training picture, with (height, width) class labels of any size."""

    def __init__(self, features: FeatureMap, labels: Labels) -> None:
        self.features = features
        self.colour, self.contrast = standard_detail(features)
        self.labels = resize_nearest(labels, features.size)
        cells = self.labels[CELL // 2 :: CELL, CELL // 2 :: CELL]
        self._cells_across = cells.shape[1]
        self.cells = {k: np.flatnonzero(cells == k).astype(np.int32) for k in np.unique(cells) if k != VOID}
        """Where each class is."""

    @property
    def nbytes(self) -> int:
        return self.features.codes.nbytes + self.features.detail.nbytes + 2 * self.labels.nbytes

    def crop(self, label: int | None, rng: np.random.Generator) -> tuple[Matrix, Matrix, Labels]:
        """Features, detail and labels of a crop that holds this class, or of any crop."""
        grid = np.array(self.features.codes.shape[:2])
        if label is None:
            patch = rng.integers(grid)
        else:
            cell = self.cells[label][rng.integers(len(self.cells[label]))]
            patch = np.array(divmod(cell, self._cells_across)) * CELL // DETAIL
        top, left = (patch - rng.integers(1, CROP - 1, 2)).clip(0, (grid - CROP).clip(0))
        window = np.s_[top * DETAIL : (top + CROP) * DETAIL, left * DETAIL : (left + CROP) * DETAIL]
        gain = rng.uniform(0.6, 1.4) * rng.uniform(0.9, 1.1, 3) / self.contrast
        shift = self.colour + rng.normal(0, 0.3) * self.contrast
        detail = np.subtract(self.features.detail[window], shift, dtype=np.float32) * gain.astype(np.float32)
        return (
            self.features.values(np.s_[top : top + CROP], np.s_[left : left + CROP]),
            detail,
            self.labels[window],
        )


@dataclass
class Pool:
    """As many examples as fit in memory. If some do not, every step trades the oldest for new ones."""

    load: Callable[[int], Example]
    waiting: deque[int]
    held: deque[tuple[int, Example]]

    @classmethod
    def fill(cls, load: Callable[[int], Example], order: list[int], progress: Progress) -> "Pool":
        pool, room = cls(load, deque(order), deque()), POOL_BYTES
        for index in track(order, "Loading features", progress):
            pool.held.append((pool.waiting.popleft(), load(index)))
            room -= pool.held[-1][1].nbytes
            if room <= 0:
                break
        return pool

    def turn_over(self, steps: int) -> None:
        """Trade enough that every picture comes in about twice during so many steps."""
        for _ in range(-(-2 * len(self.waiting) // steps)):
            self.waiting.append(self.held.popleft()[0])
            index = self.waiting.popleft()
            self.held.append((index, self.load(index)))

    def batch(self, rng: np.random.Generator) -> list[Tensor]:
        examples = [example for _, example in self.held]
        present = sorted({k for example in examples for k in example.cells})
        side, channels = CROP * DETAIL, examples[0].features.codes.shape[2]
        features = np.zeros((BATCH, CROP, CROP, channels), np.float32)
        detail = np.zeros((BATCH, side, side, 3), np.float32)
        labels = np.full((BATCH, side, side), VOID, np.uint8)
        arrays: tuple[NDArray[Any], ...] = features, detail, labels
        for slot in range(BATCH):
            label = present[rng.integers(len(present))] if present and slot < AIMED_SHARE * BATCH else None
            holders = examples if label is None else [e for e in examples if label in e.cells]
            crop = holders[rng.integers(len(holders))].crop(label, rng)
            for whole, part in zip(arrays, crop, strict=True):
                whole[slot, : part.shape[0], : part.shape[1]] = part
        return [torch.from_numpy(array).to(best_device()) for array in arrays]


def _pixel_loss(scores: Tensor, labels: Tensor, rng: np.random.Generator) -> Tensor:
    """Cross-entropy of the enlarged scores at one pixel of every cell: unbiased, at a ninth of the cost."""
    down, across = rng.integers(CELL, size=2).tolist()
    scores = scores[:, :, :-1].lerp(scores[:, :, 1:], down / CELL)
    scores = scores[..., :-1].lerp(scores[..., 1:], across / CELL)
    truth = labels[:, CELL // 2 + down :: CELL, CELL // 2 + across :: CELL]
    truth = truth[:, : scores.shape[2], : scores.shape[3]].long()
    total = functional.cross_entropy(scores, truth, ignore_index=VOID, reduction="sum")
    return total / (truth != VOID).sum().clamp(min=1)


def train_head(
    load: Callable[[int], Example], count: int, classes: int, steps: int, seed: int, progress: Progress
) -> Arrays:
    """The weights of a head trained on examples 0 to `count` - 1."""
    rng = np.random.default_rng(seed)
    pool = Pool.fill(load, rng.permutation(count).tolist(), progress)
    sample = torch.cat([pool.batch(rng)[0].flatten(0, 2) for _ in range(3)])
    mean, spread = sample.mean(dim=0), sample.std(dim=0) + 0.02
    spread /= torch.tensor(DEPTH_GAINS, device=mean.device).repeat_interleave(len(mean) // len(DEPTH_GAINS))
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        head = Head(len(mean), classes, WIDE, NARROW)
    head.to(best_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    others = [weights for weights in head.parameters() if weights is not head.embed.weight]
    groups: list[dict[str, Any]] = [
        {"params": [head.embed.weight], "lr": EMBEDDING_RATE * LEARNING_RATE},
        {"params": others},
    ]
    optimiser = torch.optim.AdamW(groups, LEARNING_RATE, (0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = LambdaLR(optimiser, lambda step: min((step + 1) / (0.05 * steps + 1), 1 - step / steps))
    running = None
    for step in range(steps):
        pool.turn_over(steps)
        features, detail, labels = pool.batch(rng)
        kept = torch.from_numpy(rng.random((BATCH, 1, 1, len(mean)), np.float32) >= DROPOUT).to(mean.device)
        features.sub_(mean).mul_(kept / (spread * (1 - DROPOUT)))
        loss = _pixel_loss(head(features, detail), labels, rng)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        running = loss.item() if running is None else 0.95 * running + 0.05 * loss.item()
        progress(Step("Training", step + 1, steps, {"loss": running}))
    with torch.no_grad():
        # Folding the standardisation into the first layer lets the head take features as they are cached.
        head.embed.weight.div_(spread)
        head.embed.bias.sub_(head.embed.weight @ mean)
    return head_arrays(head)
