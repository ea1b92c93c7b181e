"""What each experiment compares, and what the paper printed for it."""

from dataclasses import dataclass, replace
from typing import Literal

from ada_gui.core.loss import Loss
from ada_gui.core.model import Decoder, Method

METHOD_NAMES: dict[Method, str] = {"ada": "ADA", "ssvm": "SSVM", "softmax": "Softmax", "svm": "SVM"}
PAPER_DECODERS: dict[Method, Decoder] = {
    "ada": "f",
    "ssvm": "potential",
    "softmax": "bayes",
    "svm": "potential",
}


@dataclass(frozen=True)
class Arm:
    """One row of a table."""

    method: Method
    loss: Loss = "iou"
    augmentation: str = "none"
    printed: float | None = None

    @property
    def name(self) -> str:
        return METHOD_NAMES[self.method] + ("" if self.augmentation == "none" else f" {self.augmentation}")


@dataclass(frozen=True)
class Comparison:
    """Methods under one condition. The first is ADA, which the others are measured against."""

    arms: tuple[Arm, ...]
    threshold: float
    task: Literal["localize", "detect"] = "localize"
    title: str = ""
    images_per_class: int | None = None
    """Train on only about this many."""
    noise: float = 0.0
    """The deviation of each side of the training and validation boxes, as a share of the box's size."""
    repeats: int = 1
    """How many draws of the training images are averaged."""

    @property
    def measure(self) -> str:
        return f"{'Top-1' if self.task == 'localize' else 'VOC07 mAP'} at IoU {self.threshold:g}"


@dataclass(frozen=True)
class Design:
    title: str
    summary: str
    comparisons: tuple[Comparison, ...]
    printed_on: str = "ImageNet"
    per_backbone: bool = False


_TABLE_3 = {"t50": 50.5, "t60": 52.9, "t70": 55.7, "t75": 51.1, "t80": 46.6}
_TABLE_4 = {1: 77.6, 2: 79.7, 4: 81.4, 6: 83.8, 8: 83.7, 10: 79.8, 12: 75.3}
_TABLE_6 = {
    "vgg16": {"ada": 67.9, "ssvm": 66.1, "svm": 66.0},
    "alexnet": {"ada": 68.0, "ssvm": 58.6, "svm": 58.5},
    "resnet101": {"ada": 71.3, "ssvm": 66.5},
}


def _rivals(loss: Loss) -> tuple[Arm, ...]:
    augmented = (Arm("ssvm", loss, augmentation) for augmentation in ("t70", "jitter"))
    return Arm("ada", loss), Arm("ssvm", loss), *augmented, Arm("softmax", loss)


DESIGNS = {
    "table1": Design(
        "Table 1: no augmentation, IoU 0.5",
        "ADA, softmax and SSVM localise a class that the image is known to hold.",
        (
            Comparison(
                (Arm("ada", printed=94.2), Arm("softmax", printed=77.7), Arm("ssvm", printed=77.7)), 0.5
            ),
        ),
    ),
    "table2": Design(
        "Table 2: no augmentation, IoU 0.7",
        "As Table 1, trained with the loss thresholded at 0.7 and scored at 0.7.",
        (
            Comparison(
                (
                    Arm("ada", 0.7, printed=62.3),
                    Arm("softmax", 0.7, printed=38.5),
                    Arm("ssvm", 0.7, printed=47.8),
                ),
                0.7,
            ),
        ),
    ),
    "table3": Design(
        "Table 3: augmentation by overlap",
        "The SSVM also trains on the proposals that overlap an annotation by more than 50% to 80%.",
        (
            Comparison(
                (
                    Arm("ada", 0.7, printed=62.3),
                    *(Arm("ssvm", 0.7, name, printed) for name, printed in _TABLE_3.items()),
                ),
                0.7,
            ),
        ),
    ),
    "table4": Design(
        "Table 4: augmentation by rank",
        "The SSVM also trains on the 1 to 12 best-scored proposals that touch an annotation.",
        (
            Comparison(
                (
                    Arm("ada", printed=94.2),
                    *(Arm("ssvm", "iou", f"top{k}", printed) for k, printed in _TABLE_4.items()),
                ),
                0.5,
            ),
        ),
    ),
    "table5": Design(
        "Table 5: detection, IoU 0.7",
        "Find and name every object. The baselines use the 70% augmentation.",
        (
            Comparison(
                (
                    Arm("ada", 0.7, printed=55.1),
                    Arm("ssvm", 0.7, "t70", 39.3),
                    Arm("softmax", 0.7, "t70", 33.0),
                ),
                0.7,
                "detect",
            ),
        ),
    ),
    "table6": Design(
        "Table 6: detection across backbones",
        "ADA, SSVM and a plain per-class SVM detect with each backbone's features.",
        (Comparison((Arm("ada"), Arm("ssvm"), Arm("svm")), 0.5, "detect"),),
        printed_on="all of VOC2007",
        per_backbone=True,
    ),
    "stress": Design(
        "Stress test: where the game might win",
        "Not in the paper: few images, noisy boxes, a strict IoU and the thresholded loss.",
        (
            Comparison(_rivals("iou"), 0.7, title="Reference"),
            Comparison(_rivals("iou"), 0.85, title="Strict IoU"),
            Comparison(_rivals(0.7), 0.7, title="Loss thresholded at 0.7"),
            Comparison(_rivals("iou"), 0.7, title="Three images a class", images_per_class=3, repeats=3),
            Comparison(_rivals("iou"), 0.7, title="Noisy boxes", noise=0.15),
        ),
        printed_on="",
    ),
}


def on_backbone(comparison: Comparison, backbone: str) -> Comparison:
    """Table 6's comparison for one backbone, with the paper's figures if it has any for that network."""
    printed = _TABLE_6.get(backbone.partition(".")[0], {})
    arms = tuple(replace(arm, printed=printed.get(arm.method)) for arm in comparison.arms)
    return replace(comparison, arms=arms, title=backbone)
