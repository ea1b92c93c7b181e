"""Adversarial labels for a torch training loop."""

import numpy as np
import torch
from torch.utils.data import Dataset as TorchDataset

from ada_gui.core.distribution import BoxDistribution
from ada_gui.core.pixels import read_pixels

Item = tuple[torch.Tensor, dict[str, torch.Tensor]]


class AdversarialDataset(TorchDataset[Item]):
    """Items as torchvision's detectors take them, with boxes drawn afresh each time one is fetched.

    The draws follow torch's generator, so `torch.manual_seed` repeats them and loader workers differ.
    """

    def __init__(self, distribution: BoxDistribution) -> None:
        self.distribution = distribution

    def __len__(self) -> int:
        return len(self.distribution.dataset.images)

    def __getitem__(self, index: int) -> Item:
        """A (3, height, width) picture in 0..1, with `boxes`, `labels` (from 1), `iscrowd`, `difficult`."""
        dataset = self.distribution.dataset
        pixels, rows = read_pixels(dataset.images[index]), dataset.rows_of(index % len(self))
        boxes = self.distribution.draw(rows, np.random.default_rng(int(torch.randint(1 << 62, ()))))
        # Detectors refuse empty boxes.
        sound = (boxes[:, 2:] > boxes[:, :2]).all(axis=1)
        annotations = dataset.annotations.take(rows[sound])
        return torch.tensor(pixels).permute(2, 0, 1) / 255, {
            "boxes": torch.tensor(boxes[sound], dtype=torch.float32),
            "labels": torch.tensor(annotations.label + 1, dtype=torch.int64),
            "iscrowd": torch.tensor(annotations.crowd),
            "difficult": torch.tensor(annotations.difficult),
        }
