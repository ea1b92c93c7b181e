"""Deciding on findings, keeping the decisions, and exporting the corrected dataset."""

from ada_gui.workflows.review.decisions import Review, open_review
from ada_gui.workflows.review.export import corrected_dataset, export_review
from ada_gui.workflows.review.queue import Filter, Queue
from ada_gui.workflows.review.store import audit_and_remember, last_audit

__all__ = [
    "Filter",
    "Queue",
    "Review",
    "audit_and_remember",
    "corrected_dataset",
    "export_review",
    "last_audit",
    "open_review",
]
