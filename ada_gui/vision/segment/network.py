"""The `fast` recipe's network: a small head that turns patch features and fine detail into class scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from ada_gui.core.arrays import Arrays, Matrix
from ada_gui.vision.device import best_device
from ada_gui.vision.segment.features import DETAIL, FeatureMap

CELLS = 4
"""Class scores along the side of one patch."""
CELL = DETAIL // CELLS
"""Pixels of detail along the side of one cell."""


def _convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - stride) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Head(nn.Module):
    """Patches say what is there, on their coarse grid; two convolutions fit that to the picture's edges."""

    def __init__(self, channels: int, classes: int, wide: int, narrow: int) -> None:
        super().__init__()
        self.classes, self.narrow = classes, narrow
        self.embed = nn.Linear(channels, wide)
        self.mix = nn.Sequential(nn.LayerNorm(wide), nn.Linear(wide, wide), nn.GELU())
        self.coarse = nn.Linear(wide, classes + narrow)
        # A patch's features also tell where inside it things are.
        self.inside = nn.Linear(wide, CELLS * CELLS * narrow)
        self.detail = _convolution(3, narrow, kernel=5, stride=CELL)
        self.refine = nn.Sequential(
            _convolution(narrow, narrow), _convolution(narrow, narrow), nn.Conv2d(narrow, classes, 1)
        )

    def forward(self, features: Tensor, detail: Tensor) -> Tensor:
        """(batch, classes, cells down, cells across) from channels-last standardised features and detail."""
        embedded = self.embed(features)
        hidden = embedded + self.mix(embedded)
        batch, rows, columns, _ = hidden.shape
        smooth = functional.interpolate(
            self.coarse(hidden).permute(0, 3, 1, 2), scale_factor=CELLS, mode="bilinear"
        )
        scores, context = smooth.split([self.classes, self.narrow], dim=1)
        inside = self.inside(hidden).view(batch, rows, columns, CELLS, CELLS, self.narrow).transpose(2, 3)
        inside = inside.reshape(batch, rows * CELLS, columns * CELLS, self.narrow).permute(0, 3, 1, 2)
        return scores + self.refine(inside + context + self.detail(detail.permute(0, 3, 1, 2)))


def standard_detail(features: FeatureMap) -> tuple[NDArray[np.float32], np.float32]:
    """The picture's mean colour and contrast. Taking them out makes dusk look like noon."""
    sample = features.detail[::5, ::5].reshape(-1, 3).astype(np.float32)
    return sample.mean(axis=0), sample.std() + np.float32(5)


def head_arrays(head: Head) -> Arrays:
    return {name: value.cpu().contiguous().numpy() for name, value in head.state_dict().items()}


class TrainedHead:
    """A trained head, ready for whole pictures."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        wide, channels = arrays["embed.weight"].shape
        self.classes, narrow = arrays["refine.2.weight"].shape[:2]
        self._head = Head(channels, self.classes, wide, narrow)
        self._head.load_state_dict({name: torch.tensor(value) for name, value in arrays.items()})
        self._head.eval().to(best_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.inference_mode()
    def probabilities(self, features: FeatureMap, size: tuple[int, int]) -> Matrix:
        """(height, width, classes), uncalibrated, at this (width, height)."""
        colour, contrast = standard_detail(features)
        inputs = (features.values(), (features.detail - colour) / contrast)
        scores = self._head(*(torch.from_numpy(array[None]).to(best_device()) for array in inputs))
        scores = functional.interpolate(scores, size[::-1], mode="bilinear")
        return scores[0].permute(1, 2, 0).softmax(dim=-1).cpu().numpy()
