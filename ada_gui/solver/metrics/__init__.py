"""Detection metrics on arrays. `match` pairs the boxes once, and every figure is read from its result."""

from ada_gui.solver.metrics.coco import COCO_NAMES, CocoScores, coco_scores
from ada_gui.solver.metrics.diagnosis import Diagnosis, Verdict, diagnose, error_costs
from ada_gui.solver.metrics.matching import Matching, match
from ada_gui.solver.metrics.ratios import class_mean, ratio
from ada_gui.solver.metrics.top1 import Top1, oracle, top1
from ada_gui.solver.metrics.voc import Curve, average_precision, curve

__all__ = [
    "COCO_NAMES",
    "CocoScores",
    "Curve",
    "Diagnosis",
    "Matching",
    "Top1",
    "Verdict",
    "average_precision",
    "class_mean",
    "coco_scores",
    "curve",
    "diagnose",
    "error_costs",
    "match",
    "oracle",
    "ratio",
    "top1",
]
