"""The fastest way that this machine has to run a frozen transformer."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode

from ada_gui.vision.device import half_precision, has_bfloat16, on_gpu

GPU_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
"""Not cuDNN's, which spends 60 ms planning each new shape of batch."""
SCORES_AT_ONCE = 1 << 19
"""Attention is computed in pieces that fit a core's cache."""

Engine = Callable[[], AbstractContextManager[Any]]
"""Gives the context in which to run the network."""


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


class _OneDnn(TorchFunctionMode):
    """Sends linear layers and attention to oneDNN, which torch ships but does not use for them.

    Sums between layers stay in float32, so that rounding errors do not pile up.
    """

    def __init__(self, dtype: torch.dtype) -> None:
        self._dtype = dtype
        self._packed: dict[Tensor, Tensor] = {}

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if function is functional.linear:
            return self._linear(*args, **kwargs)
        if function is functional.scaled_dot_product_attention and kwargs.get("attn_mask") is None:
            return self._attention(*args)
        return function(*args, **kwargs)

    def _linear(self, input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        if weight not in self._packed:
            self._packed[weight] = torch.ops.mkldnn._reorder_linear_weight(weight.to(self._dtype), 600)
        return _product(
            input.to(self._dtype), self._packed[weight], bias if bias is None else bias.to(self._dtype)
        )

    def _attention(self, *parts: Tensor) -> Tensor:
        """From queries, keys and values of (pictures, heads, tokens, channels)."""
        queries, keys, values = (part.to(self._dtype).flatten(0, 1) for part in parts)
        queries, keys, values = queries * queries.shape[-1] ** -0.5, keys.contiguous(), values.mT.contiguous()
        pieces = -(-(queries.shape[1] ** 2) // (SCORES_AT_ONCE * torch.get_num_threads()))
        mixed = [
            _product(_product(piece.contiguous(), key).softmax(-1), value)
            for query, key, value in zip(queries, keys, values, strict=True)
            for piece in query.chunk(pieces)
        ]
        return torch.cat(mixed).view(parts[0].shape)


@contextmanager
def _gpu() -> Iterator[None]:
    with half_precision(), sdpa_kernel(GPU_KERNELS):
        yield


def seconds(engine: Engine, work: Callable[[], object]) -> float:
    """The least of three times, since the first pays for setting up."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        with engine():
            work()
        times.append(time.perf_counter() - start)
    return min(times)


def fastest_engine(trial: Callable[[], object]) -> Engine:
    """`trial` runs a small part of the network. Whether oneDNN wins in float32 depends on the processor."""
    if on_gpu():
        return _gpu
    # These private operators are known to be right on x86 alone.
    if not torch.backends.mkldnn.is_available() or "AVX" not in torch.backends.cpu.get_cpu_capability():
        return nullcontext
    mode = _OneDnn(torch.bfloat16 if has_bfloat16() else torch.float32)
    engines: list[Engine] = [lambda: mode, nullcontext]
    return engines[0] if has_bfloat16() else min(engines, key=lambda engine: seconds(engine, trial))
