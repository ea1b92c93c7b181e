"""Deciding on findings, and exporting the corrected dataset."""

from ada_gui.labels.changes import corrected_dataset
from ada_gui.labels.review import Review, open_review
from ada_gui.workflows.review.export import export_review
from ada_gui.workflows.review.queue import Filter, Queue

__all__ = ["Filter", "Queue", "Review", "corrected_dataset", "export_review", "open_review"]
