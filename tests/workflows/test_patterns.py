"""A stand-in for the model sees the true objects, a little off and with some false alarms."""

import json
from dataclasses import replace

import numpy as np
import pytest

from ada_gui.cli.main import run_command
from ada_gui.core.boxes import iou, jitter
from ada_gui.core.dataset import Annotations
from ada_gui.labels.findings import KINDS, Finding, Findings
from ada_gui.workflows.audit.patterns import with_patterns
from ada_gui.workflows.audit.patterns.miscounted import doubled
from ada_gui.workflows.audit.patterns.sightings import Sightings
from ada_gui.workflows.faults import find_faults
from ada_gui.workflows.review import Filter, Queue, Review, items
from ada_gui.workflows.review.deciding import plan_verdict
from tests.labels import make

BATCH = range(10, 20)


@pytest.fixture(scope="module")
def truth(tmp_path_factory):
    rng = np.random.default_rng(0)

    def box(cell):
        corner = np.array(divmod(cell, 8)) * 50 + 40 + rng.uniform(0, 20, 2)
        return (*corner.round().tolist(), *(corner + rng.uniform(20, 28, 2)).round().tolist())

    labels = {
        f"{picture}.png": [("ab"[n % 2], box(cell)) for n, cell in enumerate(rng.permutation(64)[:12])]
        for picture in range(40)
    }
    return make(tmp_path_factory.mktemp("truth"), labels, size=(520, 520))


def audited(truth, dataset, findings=()):
    rng, true = np.random.default_rng(1), truth.annotations
    alarms = jitter(true.boxes[::4] + 30, 0.1, rng)
    seen = Sightings(
        np.r_[true.image, true.image[::4]],
        np.r_[true.label, true.label[::4]],
        np.vstack([jitter(true.boxes, 0.03, rng), alarms]),
        np.r_[rng.uniform(0.5, 0.9, len(true)), rng.uniform(0.15, 0.4, len(alarms))],
    )
    return with_patterns(dataset, Findings.of(dataset, findings), seen)


def spoiled(truth, how):
    image, label, boxes = (getattr(truth.annotations, n).copy() for n in ("image", "label", "boxes"))
    own, kept = np.isin(image, BATCH), np.ones(len(image), bool)
    match how:
        case "every label on the next picture":
            image = (image + 1) % 40
        case "two pictures exchanged":
            image = np.where(np.isin(image, (3, 30)), 33 - image, image)
        case "shifted":
            boxes[own] += (14, -30, 14, -30)
        case "scaled":
            boxes[own] *= (0.8, 0.9, 0.8, 0.9)
        case "swapped":
            label[own] = 1 - label[own]
        case "lost":
            kept = ~((image % 4 == 0) & (label == 0))
        case "one picture begun":
            kept = (image != 7) | (np.arange(len(image)) % 12 < 3)
        case "all half done":
            kept = np.arange(len(image)) % 4 < 2
    return replace(truth, annotations=Annotations.of(image[kept], label[kept], boxes[kept]))


def repaired(dataset, findings):
    queue = Queue(Review(dataset), findings, find_faults(dataset))
    positions = queue.unfolded(queue.select(Filter()))
    queue.review.record(plan_verdict(queue, queue.review, map(queue.item, positions), items.accept).plan)
    return queue.review.working


def right(dataset, truth):
    """The shares of the boxes, and of the true ones, that have a close partner of their class."""
    ours, theirs = dataset.annotations, truth.annotations
    alike = (ours.image[:, None] == theirs.image) & (ours.label[:, None] == theirs.label)
    close = alike & (iou(ours.boxes, theirs.boxes) > 0.7)
    return close.any(axis=1).mean(), close.any(axis=0).mean()


@pytest.mark.parametrize(
    ("how", "kind", "pictures", "restored"),
    [
        ("every label on the next picture", "other_picture", range(40), 1),
        ("two pictures exchanged", "other_picture", (3, 30), 1),
        ("shifted", "shifted", BATCH, 1),
        ("scaled", "shifted", BATCH, 1),
        ("swapped", "swapped", BATCH, 1),
        ("lost", "lost_class", range(0, 40, 4), 0.98),
        ("one picture begun", "half_labelled", (7,), 0.99),
        ("all half done", "half_labelled", range(40), 0.8),
    ],
)
def test_a_pattern_is_one_finding_whose_repair_restores_the_labels(truth, how, kind, pictures, restored):
    dataset = spoiled(truth, how)
    findings = audited(truth, dataset)
    assert [pattern.kind for pattern in findings.patterns] == [kind]
    assert set(findings.image[findings.pattern == 0]) == set(pictures)
    assert len(Queue(Review(dataset), findings).select(Filter())) == 1
    precision, recall = right(repaired(dataset, findings), truth)
    assert precision == 1 and recall >= restored


def test_a_box_that_was_shifted_off_its_picture_is_brought_back(truth):
    true = truth.annotations
    boxes = true.boxes + np.isin(true.image, BATCH)[:, None] * (150, 0, 150, 0)
    dataset = replace(truth, annotations=replace(true, boxes=boxes))
    assert "empty" in {fault.kind for fault in find_faults(dataset)}
    assert right(repaired(dataset, audited(truth, dataset)), truth) == (1, 1)


def test_sound_labels_and_scattered_slips_make_no_pattern(truth):
    rng, true = np.random.default_rng(2), truth.annotations
    slip = rng.random(len(true))
    boxes = np.where(slip[:, None] < 0.1, jitter(true.boxes, 0.3, rng), true.boxes)
    noisy = Annotations.of(true.image, np.where(slip > 0.97, 1 - true.label, true.label), boxes)
    for annotations in (true, noisy.take(rng.random(len(true)) > 0.03)):
        assert not len(audited(truth, replace(truth, annotations=annotations)))


def test_where_objects_often_hide_each_other_two_that_nearly_coincide_are_not_flagged(truth):
    shifts = np.r_[1, np.full(9, 6)]
    boxes = np.tile([0.0, 0, 20, 20], (20, 1))
    boxes[10:, ::2] += shifts[:, None]
    dataset = replace(truth, annotations=Annotations.of(np.tile(np.arange(10), 2), np.zeros(20), boxes))
    seen = Sightings(np.arange(10), np.zeros(10, np.intp), boxes[:10], np.full(10, 0.8))
    (found,) = doubled(dataset, seen)
    assert [(member.annotation, member.score < 0.5) for member in found.members] == [(10, True)]


def test_a_box_around_two_objects_is_split_and_a_second_box_on_one_goes(truth):
    true = truth.annotations
    objects = Annotations.of([0, 0], [0, 0], [(2, 2, 20, 30), (21, 2, 38, 30)])
    drawn = Annotations.of(
        np.r_[true.image, 0, 0], np.r_[true.label, 0, 0], [*true.boxes, (2, 2, 38, 30), true.boxes[0] + 1.5]
    )
    seen = Sightings(
        np.r_[true.image, objects.image],
        np.r_[true.label, objects.label],
        np.vstack([true.boxes, objects.boxes]),
        np.r_[np.full(len(true), 0.7), 0.8, 0.8],
    )
    dataset = replace(truth, annotations=drawn)
    result = repaired(dataset, with_patterns(dataset, Findings.of(dataset), seen))
    assert result.annotations.boxes.tolist() == seen.boxes.tolist()


def test_the_command_reports_patterns_and_writes_their_members(truth, tmp_path, monkeypatch, capsys):
    shifted = spoiled(truth, "shifted")
    row = int(shifted.rows_of(10)[0])
    said = [Finding(kind, 0.6, 10, row, tuple(shifted.annotations.boxes[row]), 0, "") for kind in KINDS[:3]]
    monkeypatch.setattr("ada_gui.workflows.audit.audit", lambda dataset, **_: audited(truth, shifted, said))
    out, report = tmp_path / "f.json", tmp_path / "r.html"
    assert (
        run_command("audit", [str(truth.source), "--json", "--all", "-o", str(out), "--report", str(report)])
        == 0
    )
    summary = json.loads(capsys.readouterr().out)
    assert summary["flagged"] == 120 and summary["kinds"] == {"misplaced": 120}
    assert [(p["kind"], p["image_ids"]) for p in summary["patterns"]] == [("shifted", [n + 1 for n in BATCH])]
    written = [f for f in json.loads(out.read_text()) if f["annotation_id"] == row + 1]
    assert [(f["kind"], f["score"] > 0.5) for f in written] == [(k, k == "misplaced") for k in KINDS[:3]]
    assert "120 findings on 10 pictures" in report.read_text()
    run_command("audit", [str(truth.source)])
    assert "move them 14 px left and 30 px down" in capsys.readouterr().out
