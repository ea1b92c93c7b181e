"""Where torch computes. Apart from the backbones, because importing timm doubles the time to start."""

import os
from functools import cache

import torch

from ada_gui.core.errors import AdaError


@cache
def best_device() -> torch.device:
    """What ADA_DEVICE names, or else a GPU if there is one."""
    if not (chosen := os.environ.get("ADA_DEVICE")):
        if torch.cuda.is_available():
            return torch.device("cuda")
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    try:
        return torch.ones(1, device=chosen).device
    except (RuntimeError, AssertionError) as error:  # A build without CUDA asserts.
        raise AdaError(
            f"ADA_DEVICE is {chosen!r}, which torch cannot use here. Unset it, or try cpu or cuda:0."
        ) from error


def on_gpu() -> bool:
    return best_device().type != "cpu"


@cache
def has_bfloat16() -> bool:
    """Whether the processor multiplies in bfloat16. Where that is emulated, it is slower than float32."""
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()


def quick_products() -> torch.autocast:
    """For the lift's wide layers: bfloat16 on a processor that has it. A GPU is limited by calls instead."""
    return torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16() and not on_gpu())


def half_precision() -> torch.autocast:
    """Backbones run in it on a GPU."""
    return torch.autocast(best_device().type, torch.float16, enabled=on_gpu())
