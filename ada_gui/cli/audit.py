"""Find misplaced, wrongly classed, spurious and missing boxes, and plain faults. No detector is needed."""

import argparse
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ada_gui.cli.common import add_dataset_arguments, dataset_from, note, print_json, progress_bar
from ada_gui.cli.recipes import add_detail_argument, announce_cost
from ada_gui.core.arrays import Indices
from ada_gui.core.recipe import FAST, Recipe
from ada_gui.core.words import count, listed
from ada_gui.formats import read_detections
from ada_gui.formats.sources import check_output
from ada_gui.labels.findings import DEFAULT_THRESHOLD, KIND_NAMES, KINDS, Findings
from ada_gui.labels.findings_file import write_findings
from ada_gui.workflows.overview import ambiguity_by_class
from ada_gui.workflows.report import write_report
from ada_gui.workflows.review import Filter, Queue, Review, open_review
from ada_gui.workflows.review.auditing import audit_and_remember, make_queue
from ada_gui.workflows.review.patterns import PatternSummary

TOO_MANY = 3
"""The exit status over --fail-above, which a CI job can tell from a failure (1) and from bad usage (2)."""
_LISTED = 10


class Limit(NamedTuple):
    number: float
    percent: bool

    def allowed(self, boxes: int) -> int:
        return math.floor(self.number * boxes / 100 if self.percent else self.number)


def limit(text: str) -> Limit:
    number, percent = float(text.removesuffix("%")), text.endswith("%")
    if not 0 <= number < math.inf or not (percent or number.is_integer()):
        raise argparse.ArgumentTypeError(f"{text!r} is neither a count such as 10 nor a share such as 2%")
    return Limit(number, percent)


def score(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and 1")
    return float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dataset_arguments(parser)
    parser.add_argument("-o", "--out", type=Path, help="write the findings to this JSON file")
    parser.add_argument("--all", action="store_true", help="write every box under every kind, flagged or not")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--detections", type=Path, help="a detector's results, which sharpen the audit")
    source.add_argument("--faults-only", action="store_true", help="list plain faults; run no model")
    parser.add_argument(
        "--threshold",
        type=score,
        default=DEFAULT_THRESHOLD,
        help="flag from this score on (default %(default)s)",
    )
    parser.add_argument("--report", type=Path, help="write a self-contained HTML report")
    parser.add_argument("--json", action="store_true", help="print the summary and the plain faults as JSON")
    parser.add_argument(
        "--fail-above",
        type=limit,
        metavar="N[%]",
        help=f"exit with {TOO_MANY} if more findings and faults are flagged than N, or N%% of the boxes, "
        "or if under half of the boxes could be judged",
    )
    parser.add_argument("--review", type=Path, help="do not count what this saved review decided to keep")
    add_detail_argument(parser)
    parser.add_argument("--seed", type=int, default=0)


def run(args: argparse.Namespace) -> int:
    dataset = dataset_from(args)
    for out in filter(None, (args.out, args.report)):
        check_output(out, dataset, args.detections, args.review)
    review = open_review(dataset, args.review) if args.review else Review(dataset)
    dataset = review.dataset
    detections = read_detections(args.detections, dataset) if args.detections else None
    for problem in detections.problems if detections is not None else ():
        note(f"{problem.file}: {problem.message}")
    with progress_bar() as progress:
        source, findings = review.with_only(()), Findings.of(dataset)
        if not args.faults_only:
            announce_cost(dataset, recipe := Recipe(detail=args.detail or FAST.detail))
            findings = audit_and_remember(
                source,
                detections=detections,
                recipe=recipe,
                seed=args.seed,
                partial=bool(args.split),
                progress=progress,
            )
        if args.out:
            write_findings(args.out, findings if args.all else findings.flagged(args.threshold), dataset)
        queue = make_queue(review, source, findings, progress)
        if args.report:
            write_report(queue, args.report, threshold=args.threshold, progress=progress)
    for out in filter(None, (args.out, args.report)):
        note(f"Wrote {out}")

    is_flagged = queue.flagged(args.threshold) & ~queue.is_kept()
    patterns = [PatternSummary(queue, position) for position in queue.patterns[is_flagged[queue.patterns]]]
    flagged = np.setdiff1d(np.flatnonzero(is_flagged), queue.patterns)
    if args.json:
        print_json(_summary(queue, flagged, patterns, args.threshold))
    else:
        _print_summary(queue, flagged, patterns)
    if args.fail_above and len(flagged) > (allowed := args.fail_above.allowed(len(dataset.annotations))):
        note(f"ada audit: {len(flagged):,} flagged, and --fail-above allows {allowed:,}")
        return TOO_MANY
    if args.fail_above and (coverage := findings.coverage) and not coverage.enough:
        note(
            f"ada audit: only {coverage.percent} of the boxes could be judged, and --fail-above needs half. "
            "Add --faults-only to check the plain faults alone."
        )
        return TOO_MANY
    return 0


def _summary(
    queue: Queue, flagged: Indices, patterns: list[PatternSummary], threshold: float
) -> dict[str, Any]:
    dataset, ids = (
        queue.dataset,
        dict(
            zip(queue.dataset.annotations.keys.tolist(), queue.dataset.annotations.ids.tolist(), strict=True)
        ),
    )
    faults = (item for item in map(queue.item, flagged.tolist()) if item.kind not in KINDS)
    coverage = queue.findings.coverage
    return {
        "images": len(dataset.images),
        "boxes": len(dataset.annotations),
        "judged": coverage.judged if coverage else 0,
        "judged_share": coverage.share if coverage else 0.0,
        "threshold": threshold,
        "flagged": len(flagged),
        "kinds": queue.count("kind", flagged),
        "classes": queue.count("label", flagged),
        "ambiguity": ambiguity_by_class(dataset, queue.findings.ambiguity),
        "not_judged": dict(queue.findings.not_judged),
        "patterns": [
            {
                "kind": pattern.item.kind,
                "score": pattern.item.score,
                "reason": pattern.item.reason,
                "repair": pattern.remedy,
                "findings": pattern.findings,
                "image_ids": [dataset.images[picture].id for picture in sorted(pattern.pictures)],
            }
            for pattern in patterns
        ],
        "faults": [
            {
                "kind": item.kind,
                "image_id": dataset.images[item.image].id,
                "file_name": dataset.images[item.image].name,
                "annotation_id": None if item.key is None else ids[item.key],
                "reason": item.reason,
            }
            for item in faults
        ],
    }


def _print_summary(queue: Queue, flagged: Indices, patterns: list[PatternSummary]) -> None:
    dataset = queue.dataset
    boxes, images = count(len(dataset.annotations), "box"), count(len(dataset.images), "image")
    if coverage := queue.findings.coverage:
        print(coverage)
    print(f"{len(flagged):,} flagged among {boxes} on {images}")
    for kind, number in queue.count("kind", flagged).items():
        print(f"  {number:>7,}  {KIND_NAMES[kind].lower()}")
    if patterns:
        print(f"\nPatterns (the first {_LISTED})" if len(patterns) > _LISTED else "\nPatterns")
    for pattern in patterns[:_LISTED]:
        names = listed([dataset.images[picture].short_name for picture in sorted(pattern.pictures)], 3)
        print(f"  {pattern.item.score:.2f}  {KIND_NAMES[pattern.item.kind]}, {pattern.extent}: {names}")
        print(f"        {pattern.item.reason} {pattern.outcome}.")
    flagged = np.intersect1d(flagged, queue.select(Filter(threshold=0)))  # Less the patterns' members.
    first_finding = int(np.searchsorted(flagged, queue.flagged(math.inf).sum()))
    for title, positions in (
        ("Plain faults", flagged[:first_finding]),
        ("Findings", flagged[first_finding:]),
    ):
        if len(positions):
            print(f"\n{title} (the first {_LISTED})" if len(positions) > _LISTED else f"\n{title}")
        for item in map(queue.item, positions[:_LISTED].tolist()):
            scored = "" if item.score is None else f"{item.score:.2f}  "
            print(f"  {scored}{dataset.images[item.image].short_name}: {item.reason}")
    if ambiguity := ambiguity_by_class(dataset, queue.findings.ambiguity):
        print("\nMost ambiguous classes (mean expected loss)")
        for name, value in list(ambiguity.items())[:_LISTED]:
            print(f"  {value:.2f}  {name}")
    if queue.findings.not_judged:
        print("\nNot judged in full")
        for name, why in list(queue.findings.not_judged.items())[:_LISTED]:
            print(f"  {name}: {why}")
        if (more := len(queue.findings.not_judged) - _LISTED) > 0:
            print(f"  and {more:,} more, which --json and --report list")
