"""Backbones with their weights, from the Hugging Face hub or from a file, on the best device."""

from pathlib import Path
from typing import Any

import huggingface_hub
import timm
from tqdm import tqdm

from ada_gui.core.errors import AdaError, Cancelled
from ada_gui.core.kept_weights import kept_weights
from ada_gui.core.progress import Progress, Step, silent
from ada_gui.vision.device import best_device

WEIGHTS_FILE = "model.safetensors"


def download_weights(name: str, progress: Progress = silent) -> Path:
    """The hub's weights for a timm model. The network is used only if they are not on disk yet."""
    if kept_weights(name).is_file():
        return kept_weights(name)
    repository = f"timm/{name}"
    stored = huggingface_hub.try_to_load_from_cache(repository, WEIGHTS_FILE)
    if isinstance(stored, str):
        return Path(stored)

    class Bar(tqdm):
        def __init__(self, *args: Any, total: int | None = None, initial: int = 0, **kwargs: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress(Step(f"Downloading {name} (MB)", int(self.n) >> 20, int(self.total or 0) >> 20))

    progress(Step(f"Downloading {name} (MB)"))
    try:
        return Path(huggingface_hub.hf_hub_download(repository, WEIGHTS_FILE, tqdm_class=Bar))
    except Cancelled:
        raise
    except Exception as error:  # The hub's client and its HTTP library share no base class.
        raise AdaError(
            f"The weights of {name} are not on this computer and could not be downloaded "
            f"({type(error).__name__}). Connect to the internet once, or fetch "
            f"https://huggingface.co/{repository}/resolve/main/{WEIGHTS_FILE} elsewhere and save it as "
            f"{kept_weights(name)}, or pick it with --weights or Model > Backbone Weights."
        ) from error


def load_timm(name: str, weights: str | None, progress: Progress = silent, **settings: Any) -> Any:
    """A frozen timm model on the best device. `settings` go to `timm.create_model`."""
    name = name.removeprefix("timm/")
    if not timm.is_model(name):
        raise AdaError(
            f"timm has no backbone called {name!r}. See https://huggingface.co/timm for the names."
        )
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
