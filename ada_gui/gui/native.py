"""Getting torch's libraries into a process that also runs Qt. This module must not import Qt."""

import ctypes
import os
import sys
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

TORCH_LIBRARIES = (
    ("libtorch_global_deps.so", ctypes.RTLD_GLOBAL),
    ("libtorch.so", ctypes.RTLD_LOCAL),
    ("libtorch_global_deps.dylib", ctypes.RTLD_GLOBAL),
    ("libtorch.dylib", ctypes.RTLD_LOCAL),
)


def make_room_for_torch() -> None:
    """Call before importing Qt. torch itself is still imported only when a job needs it."""
    if sys.platform == "win32":
        # This library is reported to fail to initialise once Qt's are loaded.
        for library in _torch_library("c10.dll"):
            with suppress(OSError):
                ctypes.CDLL(str(library))
    elif _TorchLoader not in sys.meta_path:
        sys.meta_path.insert(0, _TorchLoader)


class _TorchLoader:
    """Python holds the GIL while it loads a library, and torch's take half a second, freezing the window.

    A foreign call releases the GIL, so this loads them through one, just before torch asks for them.
    """

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name != "torch":
            return
        dlopen = ctypes.CDLL(None).dlopen
        for file, scope in TORCH_LIBRARIES:
            for library in _torch_library(file):
                dlopen(os.fsencode(library), sys.getdlopenflags() | scope)


def _torch_library(name: str) -> list[Path]:
    spec = PathFinder.find_spec("torch")
    return list(Path(spec.origin).parent.glob(f"lib/{name}")) if spec and spec.origin else []
