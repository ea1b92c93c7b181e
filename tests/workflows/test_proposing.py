import json
from dataclasses import replace

import numpy as np
import pytest

import ada_gui as ada
from ada_gui.__main__ import main
from ada_gui.core.boxes import as_box, as_boxes, iou, shift_sides
from ada_gui.labels import editing, proposals, states
from ada_gui.labels.decisions import IN_BULK
from ada_gui.labels.findings import Finding, Findings
from ada_gui.labels.proposals import Proposal
from ada_gui.workflows.detecting import Found
from ada_gui.workflows.proposing.assistant import Assistant
from ada_gui.workflows.proposing.order import most_instructive
from ada_gui.workflows.proposing.record import Trial, best_threshold, quality_of, savings
from tests.labels import labels_of, make, write_coco

RECIPE = ada.Recipe(patches=150)
BOX = (10.0, 10.0, 60.0, 50.0)


def partly(dataset, done):
    waiting = frozenset(image.id for image in dataset.images[done:])
    return replace(
        dataset, annotations=dataset.annotations.take(dataset.annotations.image < done), unfinished=waiting
    )


def test_what_each_proposal_saves():
    truth = as_boxes([(0, 0, 10, 10), (20, 0, 30, 10), (40, 0, 50, 10)])
    boxes = as_boxes([(0, 0, 10, 9), (20, 0, 30, 10), (40, 0, 50, 5), (0, 0, 10, 8), (70, 0, 80, 10)])
    found = Found(boxes, np.array([0, 1, 0, 0, 0]), np.array([0.9, 0.8, 0.7, 0.5, 0.4]))
    # Right, misnamed, to be moved, a repeat, and on nothing.
    assert savings(found, truth, np.zeros(3, int)).tolist() == [3, 2, 0, -1, -1]
    trial = Trial(found, truth, np.zeros(3, int))
    assert 0.5 < best_threshold([trial] * 10) <= 0.8
    assert "1 of 3 boxes right (33%), and 2 proposals wrong" in str(quality_of(trial, 0.6))


def test_the_next_picture_stands_for_the_most_and_is_no_copy_of_a_finished_one(tmp_path):
    dataset = partly(make(tmp_path, {f"{n}.png": [("cat", BOX)] for n in range(7)}), 1)
    gists = dict(zip(dataset.images, np.eye(3)[[0, 0, 0, 0, 1, 2, 2]], strict=True))
    chosen = []
    for _ in range(7):
        chosen.append(most_instructive(dataset, gists, chosen))
    assert chosen[:2] == [5, 4] and sorted(chosen[2:6]) == [1, 2, 3, 6] and chosen[6] is None


def test_a_rough_drag_and_a_click_snap_to_the_object(sample_dataset):
    dataset, assistant = sample_dataset.subset(np.arange(6)), Assistant(RECIPE, RECIPE)
    overlaps = []
    for image, box in zip(dataset.annotations.image, dataset.annotations.boxes, strict=True):
        rough = as_box(shift_sides(as_boxes(box), np.array([[-0.2, -0.2, 0.2, 0.1]]))[0])
        click = as_box(np.tile((box[:2] + box[2:]) / 2, 2))
        snapped = [assistant.snap(dataset, image, each) for each in (rough, click)]
        overlaps.append(iou(as_boxes([rough, *snapped]), as_boxes(box))[:, 0])
    rough, dragged, clicked = np.median(overlaps, axis=0)
    assert rough < 0.6 and dragged > rough + 0.1 and clicked > 0.6


def test_it_learns_and_is_measured_only_on_pictures_that_it_had_not_learned(sample_dataset):
    truth = sample_dataset.subset(np.arange(16))
    first = Assistant(RECIPE, RECIPE).learn(partly(truth, 2), effort=0.5)
    assert first.quality.pictures == 0 and first.learn(partly(truth, 2)) is first
    now = partly(truth, 10)
    second = first.learn(now)
    assert (second.quality.pictures, second.quality.boxes) == (8, (now.annotations.image >= 2).sum())
    trials = [Trial.of(second.propose(now, index), truth, index) for index in range(10, 16)]
    assert sum(trial.savings(0).sum() for trial in trials) > sum(len(trial.boxes) for trial in trials)


def test_a_box_remembers_how_it_came_to_be_and_the_audit_is_told(tmp_path):
    review = ada.open_review(partly(make(tmp_path), 0))
    offers = [Proposal("cat", (x, 10.0, x + 20, 40.0), 0.9) for x in (0.0, 30.0, 60.0)]
    review.decide(accepted := proposals.accept(review, 0, offers))
    _, moved, deleted = (target.at for target in accepted)
    review.decide(
        editing.move_boxes(review, {moved: (100, 60, 130, 90)}) | editing.delete_boxes(review, [deleted])
    )
    review.decide(
        proposals.accept(review, 1, offers[:1], IN_BULK) | states.finish_pictures(review, [1], IN_BULK)
    )
    review = ada.open_review(review.dataset)
    origins = sorted(each.finding for target, each in review.decisions.items() if target.type == "box")
    assert origins == ["accepted", "accepted in bulk", "corrected", "rejected"]
    assert proposals.unanswered(offers, proposals.answered_places(review)[0]) == []
    assert [image.name for image in proposals.looked_at(review).images] == ["a.png", "c.png"]
    in_bulk = review.working.rows_of(1)[0]
    found = Findings.of(
        review.working, [Finding("spurious", 0.9, 1, in_bulk, BOX, 0, "Odd.")], judged=np.ones(3, bool)
    )
    told = proposals.with_origins(review, found)
    assert told[0].reason == "Odd. It is a proposal, accepted in bulk."
    assert np.flatnonzero(~told.judged).tolist() == [in_bulk]


def test_the_command_proposes_another_detectors_boxes_of_a_new_class(tmp_path, capsys):
    labels = {"a.png": [("cat", BOX), ("dog", (80, 20, 140, 90))], "b.png": [("cat", BOX)], "c.png": []}
    path, results = write_coco(tmp_path / "pets", labels), tmp_path / "results.json"
    rows = [(1, 2, 80, 0.9), (2, 2, 80, 0.9), (2, 1, 100, 0.9), (2, 2, 10, 0.9), (3, 2, 80, 0.2)]
    results.write_text(
        json.dumps(
            [{"image_id": i, "category_id": c, "bbox": [x, 12, 50, 40], "score": s} for i, c, x, s in rows]
        )
    )
    words = ["propose", str(path), "--detections", str(results), "-o"]
    assert main([*words, str(tmp_path / "none.json")]) == 1
    assert "every picture counts as done" in capsys.readouterr().err
    assert main([*words, str(tmp_path / "out.json"), "--classes", "dog"]) == 0
    assert [
        (each["image_id"], each["bbox"][0]) for each in json.loads((tmp_path / "out.json").read_text())
    ] == [(2, 80)]
    assert main([*words, str(tmp_path / "out"), "--classes", "dog", "--to", "coco"]) == 0
    assert labels_of(ada.open_dataset(tmp_path / "out")) == labels | {
        "b.png": [("cat", BOX), ("dog", (80, 12, 130, 52))]
    }


def test_a_dataset_with_no_box_has_nothing_to_learn_from(tmp_path):
    with pytest.raises(ada.AdaError, match="no box to learn from"):
        ada.propose(partly(make(tmp_path), 0))
