"""A segmentation model, how it is asked for, and its file."""

from dataclasses import dataclass
from pathlib import Path

from ada_gui.core.archive import read_document, write_document
from ada_gui.core.arrays import Arrays
from ada_gui.core.masks import Legend
from ada_gui.core.recipe import Recipe

KIND, VERSION = "segmentation model", 1
SUFFIX = ".adaseg"
FAST = Recipe("fast", patches=1200)
PAPER = Recipe("paper", patches=1200)


@dataclass(frozen=True)
class TrainOptions:
    recipe: Recipe = FAST
    """Of a recipe, segmentation uses the name, the backbone, its weights and the number of patches."""
    void: tuple[int | str, ...] = ()
    """Numbers, `#rrggbb` colours or class names. By default 255, and any class named void."""
    class_file: Path | None = None
    steps: int | None = None
    """fast: how long to train. By default it grows with the number of pictures."""
    solutions: int = 8
    """paper: DivMBest's M."""
    o2p_scores: bool = True
    """paper: whether the softmax regression sees the O2P scores beside the label histograms."""
    seed: int = 0


@dataclass(frozen=True)
class Tuning:
    """What held-out pictures said about the probabilities."""

    scale: float = 1.0
    bias: tuple[float, ...] = ()
    """Logits become `scale * logits + bias`: a temperature, and a correction of each class's prior."""
    trust: float = 1.0
    """How far `best` goes from MAP (0) towards the surrogate's optimum (1)."""
    pictures: int = 0
    map_iou: float | None = None
    best_iou: float | None = None

    def __str__(self) -> str:
        if self.map_iou is None or self.best_iou is None:
            return "Not calibrated, for want of held-out pictures."
        caution = {1.0: "", 0.0: " They do not support flips, so best is the argmax."}.get(
            self.trust,
            f" They support flips in part, so best goes {self.trust:.0%} of the way from the argmax.",
        )
        scores = f"mean IoU {100 * self.map_iou:.1f} with the argmax, {100 * self.best_iou:.1f} with best"
        return f"Calibrated on {self.pictures} held-out picture(s): {scores}.{caution}"


@dataclass(frozen=True)
class Study:
    """The paper's first plot: 3-fold mean IoU of MAP against the number of diverse solutions."""

    solutions: tuple[int, ...]
    histograms: tuple[float, ...]
    with_scores: tuple[float, ...]
    o2p: float
    """Of O2P's own labelling, the first solution."""
    ceiling: float
    """Of giving every superpixel its commonest true class."""


@dataclass(frozen=True)
class Description:
    legend: Legend
    recipe: Recipe
    tuning: Tuning
    learned_from: tuple[str, ...]
    """Digests of the pictures that the weights were fitted to."""
    solutions: int = 0
    o2p_scores: bool = False
    study: Study | None = None


@dataclass(frozen=True, eq=False)
class Segmenter:
    about: Description
    arrays: Arrays


def save_segmenter(model: Segmenter, path: str | Path) -> None:
    write_document(Path(path), KIND, VERSION, model.about, model.arrays)


def load_segmenter(path: str | Path) -> Segmenter:
    return Segmenter(*read_document(Path(path), KIND, VERSION, Description))
