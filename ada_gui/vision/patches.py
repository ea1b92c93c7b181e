"""Patch features from one pass of a frozen vision transformer."""

from collections.abc import Sequence
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from torch import Tensor

from ada_gui.core.arrays import Matrix, Pixels
from ada_gui.core.errors import AdaError
from ada_gui.core.progress import Progress, silent
from ada_gui.vision.device import best_device, on_gpu
from ada_gui.vision.engine import fastest_engine, seconds
from ada_gui.vision.weights import load_timm, timm_name

TRIAL_PATCHES = 700
KEPT_SHAPES = 128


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


def _check(backbone: str) -> None:
    if not backbone.removeprefix("timm/").startswith("vit_"):
        raise AdaError(f"{backbone}: not a vision transformer (vit_...). Use the paper recipe for it.")
    plain = timm.models.is_model_in_modules(timm_name(backbone), ["vision_transformer", "eva"])
    if not plain or "rope_mixed" in backbone:
        raise AdaError(
            f"{backbone}: has a convolutional stem or positions of its own in each block, which ADA cannot "
            "run. Use a plain vision transformer, such as DINOv2, DINOv3 or SigLIP."
        )


def _batch_size() -> int:
    """Batches only spill a CPU's caches."""
    return 32 if on_gpu() else 1


@torch.inference_mode()
def _trial(block: torch.nn.Module, width: int) -> None:
    block(torch.ones(_batch_size(), TRIAL_PATCHES, width, device=best_device())).cpu()


@cache
def patch_seconds(backbone: str) -> float:
    """About how long this machine takes over a patch, from one block with no trained weights."""
    _check(backbone)
    with torch.device("meta"):
        network: Any = timm.create_model(timm_name(backbone))
    block = network.blocks[0].to_empty(device=best_device()).requires_grad_(False).eval()
    for weights in block.state_dict().values():
        weights.fill_(0.01)
    trial = partial(_trial, block, network.embed_dim)
    return seconds(fastest_engine(trial), trial) * len(network.blocks) / (_batch_size() * TRIAL_PATCHES)


class PatchEncoder:
    """A vision transformer that takes pictures of any multiple of its patch size."""

    def __init__(self, backbone: str, weights: str | None = None, progress: Progress = silent) -> None:
        _check(backbone)
        self.network = load_timm(backbone, weights, progress, dynamic_img_size=True)
        self.patch_size: int = self.network.patch_embed.patch_size[0]
        self.batch_size, self.depth = _batch_size(), len(self.network.blocks)
        self._mean, self._std = (
            255 * torch.tensor(self.network.pretrained_cfg[key], device=best_device())
            for key in ("mean", "std")
        )
        # timm resamples its position embedding on every call, though few shapes occur in most datasets.
        self._positions = lru_cache(KEPT_SHAPES)(self._resample_positions)
        self._engine = fastest_engine(partial(_trial, self.network.blocks[0], self.network.embed_dim))

    def _resample_positions(self, rows: int, columns: int) -> tuple[Tensor, dict[str, Tensor]]:
        """What is added to the patches, and what each block is told: DINOv3 turns its queries and keys."""
        blank = torch.zeros(1, rows, columns, self.network.embed_dim, device=best_device())
        embedded = self.network._pos_embed(blank)
        return (embedded[0], {"rope": embedded[1]}) if isinstance(embedded, tuple) else (embedded, {})

    @torch.inference_mode()
    def encode(self, pictures: Sequence[Pixels], blocks: Sequence[int] = (-1,)) -> Tensor:
        """(pictures, rows, columns, channels): the blocks' outputs side by side, each of unit variance.

        The pictures share one shape, a multiple of `patch_size`.
        """
        device, wanted = best_device(), [block % self.depth for block in blocks]
        batch = (torch.from_numpy(np.stack(pictures)).to(device) - self._mean) / self._std
        patches = self.network.patch_embed(batch.permute(0, 3, 1, 2))
        count, rows, columns, _ = patches.shape
        positions, told = self._positions(rows, columns)
        tokens = positions.repeat(count, 1, 1)
        tokens[:, -rows * columns :] += patches.flatten(1, 2)
        with self._engine():
            tokens, outputs = self.network.norm_pre(tokens), {}
            for index, block in enumerate(self.network.blocks[: max(wanted) + 1]):
                tokens = block(tokens, **told)
                if index in wanted:
                    outputs[index] = tokens[:, -rows * columns :]
        stacked = torch.stack([outputs[index] for index in wanted], dim=2).float()
        scaled = torch.nn.functional.layer_norm(stacked, stacked.shape[-1:], eps=1e-6)
        return scaled.view(count, rows, columns, -1)
