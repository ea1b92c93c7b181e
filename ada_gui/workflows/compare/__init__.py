"""Two label sets of the same images: how far they agree, and their disagreements as findings."""

from ada_gui.workflows.compare.agreement import DEFAULT_IOU, Agreement, Comparison, compare, open_other
from ada_gui.workflows.compare.raters import compare_raters, rater_fields

__all__ = [
    "DEFAULT_IOU",
    "Agreement",
    "Comparison",
    "compare",
    "compare_raters",
    "open_other",
    "rater_fields",
]
