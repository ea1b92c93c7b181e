"""Image classifiers, cut at the layer that the paper takes its features from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import timm
import torch
import torchvision
from torch import Tensor, nn

from ada_gui.core.cache import file_digest
from ada_gui.core.errors import AdaError
from ada_gui.core.progress import Progress, Step
from ada_gui.core.recipe import Recipe
from ada_gui.vision.device import best_device
from ada_gui.vision.weights import load_timm

TORCHVISION = ("alexnet", "resnet101")


@dataclass(frozen=True, eq=False)
class Network:
    """`head(trunk(crop))` is the paper's feature of a crop."""

    trunk: Any
    """Pictures to their last convolutional map, (n, channels, rows, columns)."""
    head: nn.Module | None
    """That map to FC7, where the network has such a layer. Otherwise the feature is the map's mean."""
    head_grid: int = 0
    """The side of the map that the head expects."""
    crop_size: tuple[int, int] = (224, 224)
    """Height and width."""
    fixed_size: bool = False
    """Whether the trunk takes pictures of `crop_size` only."""
    mean: tuple[float, ...] = timm.data.IMAGENET_DEFAULT_MEAN
    std: tuple[float, ...] = timm.data.IMAGENET_DEFAULT_STD


def load_network(recipe: Recipe, progress: Progress) -> Network:
    """The recipe's backbone, frozen, on the best device."""
    file = recipe.weights
    if file and recipe.weights_digest and Path(file).is_file() and file_digest(file) != recipe.weights_digest:
        raise AdaError(f"{file}: has changed since it was chosen. Restore those weights, or train again.")
    if recipe.backbone in TORCHVISION:
        return _cut(_load_torchvision(recipe.backbone, file, progress))
    return _cut(load_timm(recipe.backbone, file, progress))


def hollow_network(backbone: str) -> Network:
    """The backbone's shape alone, with no weights and no memory."""
    if backbone not in TORCHVISION and not timm.is_model(backbone.removeprefix("timm/")):
        raise AdaError(
            f"timm has no backbone called {backbone!r}. See https://huggingface.co/timm for names."
        )
    with torch.device("meta"):
        if backbone in TORCHVISION:
            return _cut(torchvision.models.get_model(backbone).eval())
        return _cut(timm.create_model(backbone.removeprefix("timm/")).eval())


def _load_torchvision(name: str, file: str | None, progress: Progress) -> nn.Module:
    published = torchvision.models.get_model_weights(name)["IMAGENET1K_V1"]
    if file and not Path(file).is_file():
        raise AdaError(f"{file}: no such weights file. Put it back, or pick it where it is now.")
    progress(Step(f"Loading {name}"))
    with torch.device("meta"):
        model = torchvision.models.get_model(name)
    try:
        state = timm.models.load_state_dict(file) if file else published.get_state_dict(progress=False)
        # Checkpoints older than this counter lack it, and it is not used in evaluation.
        counters = {key: torch.tensor(0) for key in model.state_dict() if key.endswith("num_batches_tracked")}
        model.load_state_dict(counters | state, assign=True)
    except MemoryError:
        raise
    except Exception as error:  # urllib, safetensors, pickle and torch each have errors of their own.
        if file:
            raise AdaError(
                f"{file}: does not hold the weights of {name} ({type(error).__name__})."
            ) from error
        raise AdaError(
            f"The weights of {name} could not be downloaded ({type(error).__name__}). Connect to the "
            f"internet once, or fetch {published.url} elsewhere and pick it with --weights."
        ) from error
    return model.float().eval().requires_grad_(False).to(best_device())


def _as_linear(convolution: Any) -> nn.Linear:
    """timm writes FC6 and FC7 as convolutions, which run several times slower than the same product."""
    layer = nn.Linear(convolution.weight[0].numel(), convolution.out_channels, device="meta")
    layer.weight, layer.bias = nn.Parameter(convolution.weight.flatten(1), False), convolution.bias
    return layer


def _cut(model: Any) -> Network:
    if isinstance(model, torchvision.models.AlexNet):
        head = nn.Sequential(model.features[-1], nn.Flatten(), *model.classifier[:-1])
        return Network(model.features[:-1], head, head_grid=13)
    if isinstance(model, torchvision.models.ResNet):
        return Network(nn.Sequential(*list(model.children())[:-2]), None)
    if isinstance(model, timm.models.VGG):
        fc6, fc7 = _as_linear(model.pre_logits.fc1), _as_linear(model.pre_logits.fc2)
        head = nn.Sequential(model.features[-1], nn.Flatten(), fc6, nn.ReLU(), fc7, nn.ReLU())
        return Network(model.features[:-1], head, head_grid=14)

    def last_map(batch: Tensor) -> Tensor:
        # Transformers give tokens or channels last; this method lays any of them out as a map.
        if hasattr(model, "forward_intermediates"):
            return model.forward_intermediates(batch, indices=1, norm=True, intermediates_only=True)[-1]
        return model.forward_features(batch)

    settings = model.pretrained_cfg
    return Network(
        last_map,
        None,
        crop_size=tuple(settings["input_size"][1:]),
        fixed_size=bool(settings.get("fixed_input_size")),
        mean=settings["mean"],
        std=settings["std"],
    )
