"""The features of boxes: from warped crops as in the paper, or pooled from one map of the whole picture."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize
from torchvision.ops import roi_align

from ada_gui.core.arrays import Boxes, Matrix, Pixels
from ada_gui.core.boxes import shift_sides
from ada_gui.core.levels import patch_grid
from ada_gui.vision.device import best_device, half_precision, on_gpu
from ada_gui.vision.paper.networks import Network

PATCH = 16
"""Pixels per cell of VGG's and AlexNet's last map."""
FEWEST_PATCHES = 6
"""Along a side, so that no network pools a panorama's height away."""
CONTEXT = 0.25
"""How far a box's surroundings reach, as a share of its size."""
BOXES_PER_BATCH = 256


def map_input_size(network: Network, width: int, height: int, patches: int) -> tuple[int, int]:
    """The width and height at which a picture enters the trunk."""
    if network.fixed_size:
        return network.crop_size[::-1]
    # In pairs of patches, because most trunks have a stride of 32.
    columns, rows = patch_grid(width, height, max(patches // 4, 1))
    return max(2 * columns, FEWEST_PATCHES) * PATCH, max(2 * rows, FEWEST_PATCHES) * PATCH


def _standardised(network: Network, pixels: Pixels) -> Tensor:
    """(1, 3, height, width)."""
    mean, std = (255 * torch.tensor(values, device=best_device()) for values in (network.mean, network.std))
    return ((torch.tensor(pixels, device=best_device()) - mean) / std).permute(2, 0, 1)[None]


def _regions(plane: Tensor, shares: Boxes, size: int | tuple[int, int]) -> Tensor:
    """Resample boxes, given as shares of the plane's sides, to one size: (n, channels, *size)."""
    height, width = plane.shape[-2:]
    boxes = torch.tensor(shares * [width, height, width, height], dtype=plane.dtype, device=plane.device)
    return roi_align(plane, [boxes], size, aligned=True)


def _unit(features: Tensor) -> Matrix:
    return normalize(features.float()).cpu().numpy()


@torch.inference_mode()
def crop_features(network: Network, pixels: Pixels, shares: Boxes, alive: Callable[[], None]) -> Matrix:
    """(n, d) of unit length. `alive` is called between batches, since a picture can take a minute."""
    picture, rows = _standardised(network, pixels).contiguous(), []
    per_batch = 64 if on_gpu() else 4
    for start in range(0, len(shares), per_batch):
        alive()
        crops = _regions(picture, shares[start : start + per_batch], network.crop_size)
        with half_precision():
            maps = network.trunk(crops.contiguous(memory_format=torch.channels_last))
            rows.append(_unit(network.head(maps) if network.head else maps.mean((2, 3))))
    return np.concatenate(rows)


@torch.inference_mode()
def feature_map(network: Network, pixels: Pixels) -> Matrix:
    """(channels, rows, columns) in half precision."""
    with half_precision():
        plane = network.trunk(_standardised(network, pixels))[0]
    limit = torch.finfo(torch.float16).max
    return plane.clamp(-limit, limit).half().contiguous().cpu().numpy()


@torch.inference_mode()
def pooled_features(network: Network, plane: Matrix, shares: Boxes) -> Matrix:
    """(n, d) of unit length, from `feature_map`'s result."""
    maps, rows = torch.tensor(plane, device=best_device()).float()[None], []
    for batch in np.split(shares, range(BOXES_PER_BATCH, len(shares), BOXES_PER_BATCH)):
        if network.head:
            regions = _regions(maps, batch, network.head_grid)
            with half_precision():
                rows.append(_unit(network.head(regions)))
            continue
        # A crop shows the network where the box ends, but a mean over a shared map does not: the best part
        # of an object would beat the whole. What changes when the box is widened supplies that.
        wider = shift_sides(batch, np.array([-CONTEXT, -CONTEXT, CONTEXT, CONTEXT])).clip(0, 1)
        inside, around = (_regions(maps, boxes, 1).flatten(1) for boxes in (batch, wider))
        rows.append(_unit(torch.cat([inside, 2 * (inside - around)], dim=1)))
    return np.concatenate(rows)


@torch.inference_mode()
def output_sizes(hollow: Network, patches: int) -> tuple[int, int, int]:
    """How many numbers are in (a crop's feature, a pooled feature, the map of a 4:3 picture)."""
    width, height = map_input_size(hollow, 4, 3, patches)
    plane = hollow.trunk(torch.empty(1, 3, height, width, device="meta"))
    channels = plane.shape[1]
    if hollow.head is None:
        return channels, 2 * channels, plane.numel()
    fc7 = hollow.head(torch.empty(1, channels, hollow.head_grid, hollow.head_grid, device="meta")).shape[1]
    return fc7, fc7, plane.numel()
