"""Errors that come in patterns. A model learns a pattern, so box by box they go unnoticed."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from ada_gui.core.dataset import Dataset
from ada_gui.core.pairs import Grouped, overlapping_pairs
from ada_gui.core.progress import Progress, Step, silent
from ada_gui.labels.findings import KINDS, Finding, Findings, Pattern
from ada_gui.workflows.audit.patterns.batches import picture_orders
from ada_gui.workflows.audit.patterns.exchanged import exchanged
from ada_gui.workflows.audit.patterns.miscounted import doubled, merged
from ada_gui.workflows.audit.patterns.shifted import shifted
from ada_gui.workflows.audit.patterns.sightings import MATCH_IOU, Discovery, Sightings
from ada_gui.workflows.audit.patterns.swapped import swapped
from ada_gui.workflows.audit.patterns.unlabelled import unlabelled

STAGE = "Looking for patterns"


def with_patterns(
    dataset: Dataset, findings: Findings, seen: Sightings, progress: Progress = silent
) -> Findings:
    """The findings, with each pattern's members in the place of what was said of them one by one."""
    return _overruled(dataset, findings, _discover(dataset, seen, progress))


def _discover(dataset: Dataset, seen: Sightings, progress: Progress) -> Iterator[Discovery]:
    orders = picture_orders(dataset)
    searches = [
        lambda: exchanged(dataset, seen, orders),
        lambda: shifted(dataset, seen, orders),
        lambda: swapped(dataset, seen, orders),
        lambda: merged(dataset, seen),
        lambda: doubled(dataset, seen),
        lambda: unlabelled(dataset, seen),
    ]
    for done, search in enumerate(searches if (seen.label >= 0).all() else searches[:2]):
        progress(Step(STAGE, done, len(searches)))
        found = list(search()) if len(seen.image) else []
        yield from found
        # Where the labels are wrong throughout, any further pattern would be the same error over again.
        if done < 3:
            spoiled = [member.image for each in found for member in each.members]
            seen = seen.take(~np.isin(seen.image, spoiled))


def _overruled(dataset: Dataset, findings: Findings, discoveries: Iterable[Discovery]) -> Findings:
    patterns: list[Pattern] = []
    members: list[Finding] = []
    claimed: set[int | None] = set()
    for pattern, found in discoveries:
        if found := [member for member in found if member.annotation not in claimed]:
            members += [replace(member, pattern=len(patterns) if pattern else -1) for member in found]
            claimed |= {member.annotation for member in found} - {None}
            patterns += [pattern] if pattern else []
    if not members:
        return findings
    new, classes = Findings.of(dataset, members), len(findings.classes)
    # An older finding is answered by the member on its box, or by one whose repair gives its object a box.
    member_on = np.full(len(dataset.annotations) + 1, -1)
    member_on[new.annotation], member_on[-1] = np.arange(len(new)), -1
    answer, offers = member_on[findings.annotation], np.flatnonzero(findings.annotation < 0)
    repairs = np.flatnonzero(new.kind != KINDS.index("spurious"))
    offer, repair = overlapping_pairs(
        Grouped((findings.image * classes + findings.label)[offers], findings.boxes[offers]),
        Grouped((new.image * classes + new.label)[repairs], new.boxes[repairs]),
        MATCH_IOU,
    )
    answer[offers[offer]] = repairs[repair]
    answered, scores, raised = np.flatnonzero(answer >= 0), findings.score.copy(), new.score.copy()
    # A member says better what is wrong, and is no less likely for that.
    np.maximum.at(raised, answer[answered], scores[answered])
    scores[answered] *= 1 - raised[answer[answered]]
    replaced = (answer >= 0) & ((findings.annotation < 0) | (findings.kind == new.kind[answer]))
    judged = None if findings.judged is None else findings.judged | (member_on[:-1] >= 0)
    rest = replace(findings, score=scores, patterns=tuple(patterns), judged=judged).take(~replaced)
    result = rest.behind(replace(new, score=raised))
    return result.take(np.argsort(-result.score, kind="stable"))
