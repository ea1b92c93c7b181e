from dataclasses import replace

import numpy as np
import pytest

from ada_gui.core.dataset import Annotations
from ada_gui.workflows.audit.cases import AuditCases
from ada_gui.workflows.audit.reasons import annotation_findings
from ada_gui.workflows.audit.repairs import safe_repairs
from ada_gui.workflows.audit.verdicts import noticing
from tests.labels import make


def repaired(folder, rows):
    """Each row is a drawn box and class, a suggested box and class, the doubt, and the three chances."""
    drawn, labels, boxes, others, doubt, chances = map(np.array, zip(*rows, strict=True))
    zeros = np.zeros(len(rows), int)
    dataset = replace(make(folder), annotations=Annotations.of(zeros, labels, drawn))
    evidence = {"suggestion's doubt": np.log(doubt)}
    cases = AuditCases(zeros, np.arange(len(rows)), labels, zeros, boxes.astype(float), others, evidence)
    verdicts = safe_repairs(dataset, cases, np.c_[1 - chances.sum(axis=1), chances])
    return [found for found in annotation_findings(dataset, *verdicts) if found.score > 0.5]


def test_a_repair_takes_no_neighbours_object_and_one_in_doubt_suggests_nothing(tmp_path):
    likely, likelier, sound = (0.8, 0, 0), (0.9, 0, 0), (0, 0, 0)
    found = repaired(
        tmp_path,
        [
            ((0, 0, 10, 10), 0, (0, 0, 10, 10), 1, 0.001, sound),
            ((5, 0, 15, 10), 0, (1, 0, 11, 10), 1, 0.001, likely),  # Onto its neighbour.
            ((30, 0, 40, 10), 0, (33, 0, 43, 10), 1, 0.5, likely),  # In doubt.
            ((56, 0, 66, 10), 0, (60, 0, 70, 10), 1, 0.001, likely),  # Onto the same object as the next.
            ((64, 0, 74, 10), 0, (60, 0, 70, 10), 1, 0.001, likelier),
        ],
    )
    assert [round(one.box[0]) for one in found] == [5, 30, 56, 60]
    assert ["in doubt" in one.reason for one in found] == [True, True, True, False]


def test_a_box_that_would_be_relabelled_into_a_duplicate_is_one_too_many(tmp_path):
    box = (0, 0, 10, 10)
    (found,) = repaired(tmp_path, [(box, 0, box, 1, 0.1, (0, 0, 0)), (box, 1, box, 0, 0.1, (0, 0.9, 0))])
    assert (found.annotation, found.kind) == (1, "spurious")


def test_a_class_whose_decoys_pass_for_real_boxes_is_not_judged():
    labels, source = np.repeat([0, 1], 400), np.tile([0, 1], 400)
    doubted = np.where(labels == 0, source, 0) + np.random.default_rng(0).random(800)
    cases = AuditCases(labels, labels, labels, source, np.zeros((800, 4)), labels, {"fit": doubted})
    told, guessed = noticing(cases, np.c_[doubted, doubted], 2)
    assert told > 0.95 and 0.4 < guessed < 0.6


def test_nothing_is_judged_by_a_model_that_cannot_tell_real_boxes_from_stray_ones():
    source, zeros = np.tile([0, 1, 3], 200), np.zeros(600, int)
    evidence = {"fit": np.random.default_rng(0).random(600)}
    cases = AuditCases(zeros, zeros, zeros, source, np.zeros((600, 4)), zeros, evidence)
    assert noticing(cases, np.c_[source, source], 1) == pytest.approx(0.5, abs=0.1)
