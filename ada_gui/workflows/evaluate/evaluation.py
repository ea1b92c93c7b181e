"""A run matched with its dataset's annotations: everything that does not depend on a chosen threshold."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ada_gui.core.arrays import Indices, Matrix
from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.model import Decoder
from ada_gui.core.words import count, listed
from ada_gui.formats import stated_areas, unverifiable
from ada_gui.solver import metrics
from ada_gui.solver.metrics import COCO_NAMES, CocoScores, Matching, Top1, class_mean
from ada_gui.workflows.evaluate.run import Run, covering_split

PAPER_DECODER: Decoder = "f"
USUAL_SILENCE = 0.05
"""Any detector finds nothing on a few images. Above this share, it may never have been shown them."""
LOW_ORACLE = 0.75
"""Below this share at IoU 0.5, the proposals hold a class back whatever the model has learned."""
FEWEST_TRIALS = 10
"""With fewer images of a class, a low share could be chance."""
IOU_STEPS = np.arange(2, 20) / 20
"""The thresholds of the curves against IoU."""


@dataclass(frozen=True, eq=False)
class Localisation:
    """Top-1 trials, with the matching whose detections they point at."""

    trials: Top1
    matching: Matching


@dataclass(frozen=True, eq=False)
class Evaluation:
    run: Run
    matching: Matching
    localisations: dict[str, Localisation]
    """`top1`, and for a model `top1_f` (the paper's decoder) and `oracle`."""
    coco_scores: CocoScores
    by_iou: dict[str, Matrix]
    """(IOU_STEPS, classes) for each of `localisations`, and for `ap`."""

    @classmethod
    def of(cls, run: Run) -> "Evaluation":
        dataset = run.dataset
        require_annotations(dataset)
        classes = len(dataset.classes)
        matching = metrics.match(
            dataset.annotations, run.detections, classes, unverifiable(dataset, run.detections)
        )
        decoded = {
            name: metrics.match(dataset.annotations, boxes, classes) for name, boxes in run.localized.items()
        }
        sources = {"top1": next(iter(decoded.values()), matching)}
        if PAPER_DECODER in decoded:
            sources["top1_f"] = decoded[PAPER_DECODER]
        localisations = {key: Localisation(metrics.top1(source), source) for key, source in sources.items()}
        if run.best_iou is not None:
            localisations["oracle"] = Localisation(metrics.oracle(matching, run.best_iou), sources["top1"])
        by_iou = {
            key: np.array([each.trials.accuracy(step) for step in IOU_STEPS])
            for key, each in localisations.items()
        }
        by_iou["ap"] = np.array([metrics.average_precision(matching, step, "all") for step in IOU_STEPS])
        coco = metrics.coco_scores(matching, stated_areas(dataset), _id_order(dataset))
        return cls(run, matching, localisations, coco, by_iou)

    @property
    def dataset(self) -> Dataset:
        return self.run.dataset

    @property
    def coco(self) -> dict[str, float]:
        """COCO's twelve, in 0..1; NaN for a size that no annotation has."""
        return dict(zip(COCO_NAMES, class_mean(self.coco_scores.per_class).tolist(), strict=True))

    @property
    def notes(self) -> list[str]:
        """Everything that the figures would otherwise hide."""
        detections, classes = self.run.detections, np.array(self.dataset.classes, object)
        sources = [(Path(each.file).name, each.message) for each in detections.problems]
        notes = [message if name == self.run.name else f"{name}: {message}" for name, message in sources]
        notes += [*_image_notes(self.run), *self._proposal_notes(), *self.run.notes]
        if not len(detections):
            return [*notes, "There are no detections, so every annotation is missed."]
        if excused := int(self.matching.excused.sum()):
            notes.append(
                f"{count(excused, 'detection')} cannot count as wrong: the labels say that their class was "
                "not checked, or not boxed in full, on their image."
            )
        detected, wanted = np.bincount(detections.label, minlength=len(classes)) > 0, self.matching.wanted > 0
        if silent := classes[wanted & ~detected].tolist():
            notes.append(f"Never detected, and so scored as zero: {listed(silent)}.")
        if absent := classes[detected & ~wanted].tolist():
            notes.append(
                f"Detected but with no annotation to find, and so in no class mean: {listed(absent)}."
            )
        return notes

    def _proposal_notes(self) -> list[str]:
        recipe, classes = self.run.recipe, self.dataset.classes
        if (
            recipe is None
            or recipe.proposals != "dense"
            or recipe.detail == "high"
            or "oracle" not in self.localisations
        ):
            return []
        trials = self.localisations["oracle"].trials
        oracle, enough = (
            trials.accuracy(0.5),
            np.bincount(trials.label, minlength=len(classes)) >= FEWEST_TRIALS,
        )
        low = [label for label in np.argsort(oracle) if enough[label] and oracle[label] < LOW_ORACLE]
        if not low:
            return []
        names = listed([f"{classes[label]} ({100 * oracle[label]:.1f})" for label in low], 3)
        return [
            f"Oracle @0.5 is low for {names}: the boxes may be too small for this model. "
            "Train again with more detail (Detail in Train, or --detail high)."
        ]


def _image_notes(run: Run) -> list[str]:
    """Worked out from the run as it is, since a comparison may have cut its images."""
    if run.seen is not None and run.seen.any():
        return [f"The model was trained on {run.seen.sum():,} of these images, so the figures flatter it."]
    annotated = np.unique(run.dataset.annotations.image[run.dataset.targets])
    silent = len(np.setdiff1d(annotated, run.detections.image))
    if run.localized or not len(run.detections) or silent <= USUAL_SILENCE * len(annotated):
        return []
    note = f"There is no detection on {count(silent, 'annotated image')}, whose boxes count as missed."
    if split := covering_split(run.dataset, run.detections):
        note += f" Every detection is on the {split} split: choose it to score that alone."
    return [note]


def require_annotations(dataset: Dataset) -> None:
    if (dataset.annotations.difficult | dataset.annotations.crowd).all():
        raise AdaError(
            f"{dataset.source}: these images and classes have no annotation to score against, difficult and "
            "crowd boxes aside. Choose a labelled dataset or split."
        )


def _id_order(dataset: Dataset) -> Indices:
    ids = [(isinstance(image.id, str), image.id) for image in dataset.images]
    return np.argsort(sorted(range(len(ids)), key=ids.__getitem__))
