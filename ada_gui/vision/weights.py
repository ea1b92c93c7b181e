"""Backbones with their weights, from the Hugging Face hub or from a file, on the best device."""

from pathlib import Path
from typing import Any

import huggingface_hub
import timm
from tqdm import tqdm

from ada_gui.core.cache import file_digest
from ada_gui.core.errors import AdaError
from ada_gui.core.kept_weights import kept_weights
from ada_gui.core.progress import Progress, Step, silent
from ada_gui.core.recipe import DINOV2, DINOV2_DIGEST
from ada_gui.vision.device import best_device

WEIGHTS_FILE = "model.safetensors"
PINNED = {DINOV2: ("4610ca143709d58a633b6397a74412c2c3842454", DINOV2_DIGEST)}
"""A backbone's commit on the hub and its file's digest. Cached features and models assume these bytes."""


def download_weights(name: str, progress: Progress = silent) -> Path:
    """The hub's weights for a timm model. The network is used only if they are not on disk yet."""
    revision, digest = PINNED.get(name, ("main", None))

    def is_right(file: str | Path) -> bool:
        return digest is None or file_digest(file) == digest

    file = kept_weights(name)
    if not file.is_file():
        found = (
            huggingface_hub.try_to_load_from_cache(f"timm/{name}", WEIGHTS_FILE, revision=each)
            for each in (revision, "main")
        )
        stored = [Path(each) for each in found if isinstance(each, str)]
        file = next(filter(is_right, stored), None) or _fetch(name, revision, bool(stored), progress)
    if not is_right(file):
        raise AdaError(
            f"{file}: is damaged, or is not the {name} that ADA's models and cache were made with. "
            f"Replace it with {_address(name, revision)}."
        )
    return file


def _address(name: str, revision: str) -> str:
    return f"https://huggingface.co/timm/{name}/resolve/{revision}/{WEIGHTS_FILE}"


def _fetch(name: str, revision: str, again: bool, progress: Progress) -> Path:
    raised_by_progress: list[Exception] = []

    class Bar(tqdm):
        def __init__(self, *args: Any, total: int | None = None, initial: int = 0, **kwargs: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            try:
                progress(Step(f"Downloading {name} (MB)", int(self.n) >> 20, int(self.total or 0) >> 20))
            except Exception as error:
                raised_by_progress.append(error)
                raise

    progress(Step(f"Downloading {name} (MB)"))
    try:
        return Path(
            huggingface_hub.hf_hub_download(
                f"timm/{name}", WEIGHTS_FILE, revision=revision, force_download=again, tqdm_class=Bar
            )
        )
    except Exception as error:  # The hub's client and its HTTP library share no base class.
        if raised_by_progress:
            raise raised_by_progress[0] from None
        raise AdaError(
            f"The weights of {name} are not on this computer and could not be downloaded "
            f"({getattr(error, 'strerror', None) or type(error).__name__}). Connect to the internet once, "
            f"or fetch {_address(name, revision)} elsewhere and save it as {kept_weights(name)}, or pick it "
            "with --weights or Model > Backbone Weights."
        ) from error


def timm_name(name: str) -> str:
    name = name.removeprefix("timm/")
    if not timm.is_model(name):
        raise AdaError(
            f"timm has no backbone called {name!r}. See https://huggingface.co/timm for the names."
        )
    return name


def load_timm(name: str, weights: str | None, progress: Progress = silent, **settings: Any) -> Any:
    """A frozen timm model on the best device. `settings` go to `timm.create_model`."""
    name = timm_name(name)
    if weights is not None and not Path(weights).is_file():
        raise AdaError(f"{weights}: no such weights file. Put it back, or pick it where it is now.")
    if "." not in name and weights is None:
        name = f"{name}.{timm.get_pretrained_cfg(name).tag}"  # type: ignore[union-attr]
    file = weights or download_weights(name, progress)
    progress(Step(f"Loading {name}"))
    try:
        network = timm.create_model(
            name, pretrained=True, pretrained_cfg_overlay={"file": str(file)}, **settings
        )
    except MemoryError:
        raise
    except Exception as error:  # safetensors, pickle and torch each have errors of their own.
        raise AdaError(f"{file}: does not hold the weights of {name} ({type(error).__name__}).") from error
    return network.eval().requires_grad_(False).to(best_device())
