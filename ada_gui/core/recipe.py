"""Which label space and features a model uses, and what a recipe yields for one picture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, get_args

from numpy.typing import NDArray

from ada_gui.core.arrays import Arrays, Boxes, Indices, Matrix, Vector
from ada_gui.core.dataset import Dataset, Image
from ada_gui.core.levels import Level, Part
from ada_gui.core.progress import Progress
from ada_gui.core.words import count, duration, file_size

DINOV2 = "vit_small_patch14_dinov2.lvd142m"
DINOV2_DIGEST = "04d27f3400d059fc0cfd7d17"
"""Of the hub's file, so that a copy picked by hand shares its cache and its models."""
WHOLE_PATCHES = 600
LONG_BYTES = 100_000_000
"""About a minute of one core."""

Detail = Literal["low", "normal", "high"]
DETAILS: tuple[Detail, ...] = get_args(Detail)
Weights = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Recipe:
    """Stored in a model, so that it can never be run on other features."""

    name: Literal["fast", "paper"] = "fast"
    backbone: str = DINOV2
    """A timm model's name, or `alexnet` or `resnet101` from torchvision."""
    weights: str | None = None
    """A file to take the backbone's weights from, in place of the hub."""
    weights_digest: str | None = None
    patches: int | None = None
    """See each picture whole, at about this many patches. In the paper recipe a patch is 16 pixels square."""
    proposals: Literal["dense", "edgeboxes", "file"] = "dense"
    proposal_count: int = 250
    proposal_file: str | None = None
    """COCO results to use as proposals."""
    edge_model: str | None = None
    """The structured forest's `model.yml.gz`; gradient edges without it."""
    pooling: Literal["shared", "crops"] = "shared"
    """paper: pool every box from one feature map, or warp each crop through the backbone."""
    detail: Detail = "normal"
    """fast: `low` takes half the time and disk, and `high` twice, where objects are small."""
    levels: tuple[Level, ...] = ()
    """fast: from coarse to fine. Chosen from the dataset's boxes, unless `patches` is given."""

    @property
    def whole_patches(self) -> int:
        return self.patches or WHOLE_PATCHES

    @property
    def has_usual_backbone(self) -> bool:
        """Whether its features are those that the starter model and the mirror were made for."""
        usual_weights = self.weights_digest == DINOV2_DIGEST or not self.weights
        return self.name == "fast" and self.backbone == DINOV2 and usual_weights

    @property
    def chooses_levels(self) -> bool:
        return self.name == "fast" and self.proposals == "dense" and self.patches is None

    @property
    def seen_at(self) -> tuple[Level, ...]:
        """The levels, or the whole picture if none were chosen."""
        return self.levels or (Level(self.whole_patches),)


FAST = Recipe()
PAPER = Recipe("paper", "vgg16.tv_in1k", proposals="edgeboxes")


@dataclass(frozen=True)
class Cost:
    """What extracting would take, roughly."""

    images: int = 0
    bytes: int = 0
    seconds: float = 0.0
    """Zero if it cannot be told."""

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.images + other.images, self.bytes + other.bytes, self.seconds + other.seconds)

    @property
    def is_long(self) -> bool:
        """Whether the user should hear of it first. The size says so alike on every machine."""
        return self.bytes >= LONG_BYTES

    def times(self, factor: float) -> "Cost":
        return Cost(round(self.images * factor), round(self.bytes * factor), self.seconds * factor)

    def __str__(self) -> str:
        time = f"{duration(self.seconds)} and " if self.seconds else ""
        return f"{count(self.images, 'image')} to extract: about {time}{file_size(self.bytes)} of disk"


class Scene(Protocol):
    """A picture, or a part of one, as the game sees it: a label space, and the features phi of any box."""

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

    def boxes_near(self, box: Vector) -> Boxes:
        """More boxes around an annotation, if the recipe can describe any box cheaply; else none."""


class Describer(Protocol):
    """A recipe ready to run."""

    recipe: Recipe
    columns: Indices | None
    """(classes, v): the positions in phi that each class reads, with weights partly shared. None for all."""

    def scene(self, image: Image, part: Part | None = None) -> Scene:
        """The whole picture by default. Raises `ImageError` for an unreadable one."""


class Features(Protocol):
    """All that workflows ask of a recipe: its cache, what it learns from a dataset, and its describer."""

    def is_cached(self, image: Image) -> bool: ...

    def cost(self, images: Sequence[Image]) -> Cost:
        """Of `prepare`. Nothing is downloaded."""

    def prepare(self, images: Sequence[Image], progress: Progress) -> list[int]:
        """Extract what the cache lacks. Returns the indices of the readable images, and warns of the rest."""

    def learn(self, dataset: Dataset, effort: float, seed: int, start: Weights) -> Arrays:
        """What the recipe fits to a dataset's boxes, if anything, going on from `start` if there is one."""

    def describer(self, learned: Weights) -> Describer: ...
