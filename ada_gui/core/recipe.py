"""Which label space and features a model uses, and what a recipe yields for one picture."""

from dataclasses import dataclass
from typing import Literal, Protocol

from ada_gui.core.arrays import Boxes, Matrix, Vector
from ada_gui.core.dataset import Image

DINOV2 = "vit_small_patch14_dinov2.lvd142m"
DINOV2_DIGEST = "04d27f3400d059fc0cfd7d17"
"""Of the hub's file, so that a copy picked by hand shares its cache and its models."""


@dataclass(frozen=True)
class Recipe:
    """Stored in a model, so that it can never be run on other features."""

    name: Literal["fast", "paper"] = "fast"
    backbone: str = DINOV2
    """A timm model's name, or `alexnet` or `resnet101` from torchvision."""
    weights: str | None = None
    """A file to take the backbone's weights from, in place of the hub."""
    weights_digest: str | None = None
    patches: int = 600
    """About how many patches a picture is resized to. In the paper recipe a patch is 16 pixels square."""
    proposals: Literal["dense", "edgeboxes", "file"] = "dense"
    proposal_count: int = 250
    proposal_file: str | None = None
    """COCO results to use as proposals."""
    edge_model: str | None = None
    """The structured forest's `model.yml.gz`; gradient edges without it."""
    pooling: Literal["shared", "crops"] = "shared"
    """paper: pool every box from one feature map, or warp each crop through the backbone."""


FAST = Recipe()
PAPER = Recipe("paper", "vgg16.tv_in1k", proposals="edgeboxes")


class Scene(Protocol):
    """One picture as the game sees it: a label space, and the features phi of any box."""

    @property
    def proposals(self) -> Boxes:
        """(n, 4), never empty."""

    @property
    def proposal_scores(self) -> Vector:
        """(n,) how object-like each proposal is, whatever its class; higher is better."""

    @property
    def proposal_features(self) -> Matrix:
        """(n, d) float32."""

    def features(self, boxes: Boxes, *, keep: bool = False) -> Matrix:
        """(m, d) float32 for any boxes. `keep` asks a slow recipe to cache them, as for annotations."""


class Describer(Protocol):
    """A recipe ready to run."""

    def scene(self, image: Image) -> Scene:
        """From the cache, or computed now. Raises `ImageError` for an unreadable picture."""
