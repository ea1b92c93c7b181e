"""Patch features from one pass of a frozen vision transformer."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from ada_gui.core.arrays import Matrix, Pixels
from ada_gui.core.errors import AdaError
from ada_gui.core.progress import Progress, silent
from ada_gui.vision.device import best_device, half_precision, on_gpu
from ada_gui.vision.weights import load_timm

ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
"""Not cuDNN's, which spends 60 ms planning each new shape of batch."""


class Quantised(NamedTuple):
    """One picture's features, as `codes * step + low`."""

    codes: NDArray[np.uint8]
    """(rows, columns, channels)"""
    low: Matrix
    step: Matrix


def quantise(features: Tensor, bits: int) -> list[Quantised]:
    """Round a batch over each channel's own range in each picture, before it leaves the device."""
    low, high = features.amin((1, 2), keepdim=True), features.amax((1, 2), keepdim=True)
    step = (high - low).clamp(min=1e-6) / (2**bits - 1)
    codes = (features - low).div_(step).round_().to(torch.uint8)
    return list(map(Quantised, *(part.cpu().numpy() for part in (codes, low[:, 0, 0], step[:, 0, 0]))))


class PatchEncoder:
    """A vision transformer that takes pictures of any multiple of its patch size."""

    def __init__(self, backbone: str, weights: str | None = None, progress: Progress = silent) -> None:
        if not backbone.removeprefix("timm/").startswith("vit_"):
            raise AdaError(f"{backbone}: not a vision transformer (vit_...). Use the paper recipe for it.")
        self.network = load_timm(backbone, weights, progress, dynamic_img_size=True)
        self.patch_size: int = self.network.patch_embed.patch_size[0]
        # Batches only spill a CPU's caches.
        self.batch_size = 32 if on_gpu() else 1
        self.depth = len(self.network.blocks)
        self._mean, self._std = (
            255 * torch.tensor(self.network.pretrained_cfg[key], device=best_device())
            for key in ("mean", "std")
        )
        # timm resamples its position embedding on every call, though few shapes ever occur.
        self._positions = cache(self._resample_positions)

    def _resample_positions(self, rows: int, columns: int) -> Any:
        return self.network._pos_embed(
            torch.zeros(1, rows, columns, self.network.embed_dim, device=best_device())
        )

    @torch.inference_mode()
    def encode(self, pictures: Sequence[Pixels], blocks: Sequence[int] = (-1,)) -> Tensor:
        """(pictures, rows, columns, channels): the blocks' outputs side by side, each of unit variance.

        The pictures share one shape, a multiple of `patch_size`. A GPU computes in half precision.
        """
        device, wanted = best_device(), [block % self.depth for block in blocks]
        batch = (torch.from_numpy(np.stack(pictures)).to(device) - self._mean) / self._std
        with half_precision(), sdpa_kernel(ATTENTION_KERNELS):
            patches = self.network.patch_embed(batch.permute(0, 3, 1, 2))
            count, rows, columns, _ = patches.shape
            tokens = self._positions(rows, columns).repeat(count, 1, 1)
            tokens[:, -rows * columns :] += patches.flatten(1, 2)
            tokens, outputs = self.network.norm_pre(tokens), {}
            for index, block in enumerate(self.network.blocks[: max(wanted) + 1]):
                tokens = block(tokens)
                if index in wanted:
                    outputs[index] = tokens[:, -rows * columns :]
        stacked = torch.stack([outputs[index] for index in wanted], dim=2).float()
        scaled = torch.nn.functional.layer_norm(stacked, stacked.shape[-1:], eps=1e-6)
        return scaled.view(count, rows, columns, -1)
