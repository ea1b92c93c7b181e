"""Plant patterns in a dataset's labels, audit it, and count the pictures that each pattern is found on."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from ada_gui.core.boxes import iou
from ada_gui.core.dataset import Dataset
from ada_gui.formats import open_dataset
from ada_gui.labels.findings import Finding, Findings
from ada_gui.workflows.audit import audit
from benchmarks.planting import PLANTINGS, Truth, spoiled
from benchmarks.timing import print_table

COLUMNS = [
    "Pattern",
    "Pictures planted",
    "Reported",
    "Of those, planted",
    "Suggested boxes",
    "Of those, true",
]


def score(clean: Dataset, truth: Truth, findings: Findings) -> list[list[object]]:
    """A suggested box is true if the clean labels have one of its class at IoU 0.5."""

    def is_true(finding: Finding) -> bool:
        rows = clean.rows_of(finding.image)
        own = clean.annotations.boxes[rows[clean.annotations.label[rows] == finding.label]]
        return bool(iou(np.array([finding.box]), own).max(initial=0) >= 0.5)

    members: dict[str, list[Finding]] = defaultdict(list)
    flagged = findings.flagged()
    for finding in findings.take(np.isin(findings.pattern, flagged.pattern[flagged.pattern >= 0])):
        members[findings.patterns[finding.pattern].kind].append(finding)
    members["doubled"] = [finding for finding in flagged if finding.reason.startswith("Two boxes")]
    table: list[list[object]] = []
    for kind in truth | members:
        planted, reported = truth.get(kind, set()), {member.image for member in members[kind]}
        true = [is_true(member) for member in members[kind] if member.kind != "spurious"]
        table.append([kind, len(planted), len(reported), len(planted & reported), len(true), sum(true)])
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--plant", choices=PLANTINGS, default="mixed")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    clean = open_dataset(args.labels)
    dataset, truth = spoiled(clean, args.plant, args.seed)
    print_table(COLUMNS, score(clean, truth, audit(dataset)))


if __name__ == "__main__":
    main()
