"""From a review to a queue: auditing its labels, or fetching the last audit. Both faces go through here."""

import time
from dataclasses import replace

from ada_gui.core.detections import Detections
from ada_gui.core.errors import AdaError, explain
from ada_gui.core.progress import Progress, silent, warn
from ada_gui.core.recipe import FAST, Recipe
from ada_gui.core.words import count
from ada_gui.labels.audits import last_audit, last_audit_covers_more, remember_audit
from ada_gui.labels.findings import Findings
from ada_gui.labels.proposals import with_origins
from ada_gui.labels.review import Review
from ada_gui.workflows.copies.signing import are_at_hand
from ada_gui.workflows.faults import find_faults
from ada_gui.workflows.review.queue import Queue


def make_queue(
    review: Review, judged: Review, findings: Findings | None, progress: Progress = silent
) -> Queue:
    """The plain faults of `judged`'s working labels, and these findings on them."""
    dataset = judged.working
    faults = find_faults(dataset, altered=are_at_hand(dataset.images), progress=progress)
    return Queue(review, Findings.of(dataset) if findings is None else findings, faults, judged)


def last_queue(review: Review, progress: Progress = silent) -> Queue:
    """With the last audit, if any. An audit can be made again, so a damaged one stops nothing."""
    source = review.with_only(())
    try:
        judged, findings = last_audit(review) or (source, None)
    except (AdaError, OSError) as error:
        title = f"The last audit cannot be read. {explain(error)}"
        judged, findings = source, Findings.of(source.working, title=title)
    return make_queue(review, judged, findings, progress)


def audit_and_remember(
    judged: Review,
    *,
    detections: Detections | None = None,
    recipe: Recipe = FAST,
    seed: int = 0,
    partial: bool = False,
    progress: Progress = silent,
) -> Findings:
    """Audit a review's working labels, and keep the result for when the dataset is next opened.

    `partial` says that they are a split of their source, whose audit must not replace a wider one.
    """
    from ada_gui.workflows.audit import audit

    dataset = judged.working
    findings = audit(dataset, detections=detections, recipe=recipe, seed=seed, progress=progress)
    helped = " with a detector's results" if detections is not None else ""
    title = f"Audit of {count(len(dataset.images), 'image')}{helped}, {time.strftime('%Y-%m-%d %H:%M')}"
    findings = replace(with_origins(judged, findings), title=title)
    if partial and last_audit_covers_more(dataset):
        warn(progress, "This audit is not kept for the window, whose last one covers other images too.")
    elif not judged.rater:  # The window's last audit is of everyone's boxes.
        remember(judged, findings, progress)
    return findings


def remember(judged: Review, findings: Findings, progress: Progress) -> None:
    try:
        remember_audit(judged, findings)
    except OSError as error:
        warn(progress, f"The audit could not be kept for next time. {explain(error)}")
