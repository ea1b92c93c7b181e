import shutil
from dataclasses import replace

import numpy as np
import pytest
from msgspec.structs import replace as replace_fields

import ada_gui.workflows.audit as audit_module
from ada_gui.core.boxes import iou
from ada_gui.core.dataset import Annotations
from ada_gui.core.detections import Detections
from ada_gui.core.errors import AdaError
from ada_gui.core.progress import silent
from ada_gui.labels.findings import KINDS
from ada_gui.workflows.audit import audit
from ada_gui.workflows.audit.cases import Claims, Opinion
from ada_gui.workflows.audit.evidence import consult
from ada_gui.workflows.audit.examination import Setting
from ada_gui.workflows.audit.gathering import assign_folds, picture_groups
from ada_gui.workflows.detecting import Found

PLANTED = {
    **dict.fromkeys(("06.jpg", "22.jpg", "39.jpg"), "misplaced"),
    **dict.fromkeys(("09.jpg", "31.jpg"), "missing"),
    **dict.fromkeys(("13.jpg", "46.jpg"), "wrong_class"),
    **dict.fromkeys(("17.jpg", "53.jpg"), "spurious"),
}


@pytest.fixture(scope="module")
def dataset(sample_dataset):
    """The sample, with a lone box of a fifth class and one box marked difficult."""
    annotations = sample_dataset.annotations
    labels, difficult = annotations.label.copy(), annotations.difficult.copy()
    labels[0], difficult[1] = 4, True
    return replace(
        sample_dataset,
        classes=(*sample_dataset.classes, "yak"),
        class_ids=(*sample_dataset.class_ids, 99),
        annotations=replace(annotations, label=labels, difficult=difficult),
    )


@pytest.fixture(scope="module")
def steps():
    return []


@pytest.fixture(scope="module")
def result(dataset, quick_options, steps):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(audit_module, "EFFORT", 0.5)
        return audit(dataset, recipe=quick_options.recipe, progress=steps.append)


def test_progress_runs_once_from_nothing_to_all_over_the_folds(result, steps):
    shares = [step.share for step in steps if step.share is not None]
    assert shares[0] == 0 and shares[-1] == pytest.approx(1)
    assert np.diff(shares).min() > -1e-9 and np.diff(shares).max() < 0.05


def test_the_planted_errors_lead_the_queue(result, dataset):
    top = {(dataset.images[found.image].name[-6:], found.kind) for found in result.queue(0)[:14]}
    assert len(top & set(PLANTED.items())) >= 7
    assert len(result.queue()) <= 14


def test_a_wrong_class_comes_with_the_right_one(result, dataset):
    suggested = {
        dataset.images[found.image].name[-6:]: dataset.classes[found.label]
        for found in [found for found in result.findings if found.kind == "wrong_class"][:3]
    }
    suggested.pop("01.jpg", None)  # The lone yak is wrongly classed too, and may rank anywhere.
    assert dict(list(suggested.items())[:2]) == {"13.jpg": "person", "46.jpg": "horse"}


def test_every_box_is_listed_once_under_each_kind(result, dataset):
    for kind in KINDS[:3]:
        rows = [found.annotation for found in result.findings if found.kind == kind]
        assert sorted(rows) == list(range(len(dataset.annotations)))
    scores = [found.score for found in result.findings]
    assert scores == sorted(scores, reverse=True)
    assert 0 <= scores[-1] <= scores[0] <= 1


def test_a_lone_box_of_a_class_is_judged_and_a_difficult_one_is_not(result):
    assert [found.reason[:10] for found in result.findings if found.annotation == 1] == ["Not judged"] * 3
    assert np.flatnonzero(np.isnan(result.ambiguity)).tolist() == [1]
    assert 0 <= np.nanmin(result.ambiguity) <= np.nanmax(result.ambiguity) < 1


def test_too_few_pictures_get_no_verdicts_and_no_boxes_get_a_message(dataset, quick_options):
    few = audit(dataset.subset(range(3)), recipe=quick_options.recipe)
    assert few.not_judged
    assert not few.queue(1e-9)
    with pytest.raises(AdaError, match="no boxes to audit"):
        audit(replace(dataset, annotations=Annotations.of([], [], [])))


def test_identical_pictures_share_a_fold_and_each_class_reaches_every_fold(sample_dataset, tmp_path):
    copies = [
        replace_fields(image, path=shutil.copy(image.path, str(tmp_path))) for image in sample_dataset.images
    ]
    doubled, annotations = (
        replace(sample_dataset, images=[*sample_dataset.images, *copies]),
        sample_dataset.annotations,
    )
    folds = assign_folds(
        Setting(doubled, doubled.targets, None, np.ones(4), 0),
        picture_groups(doubled, np.arange(120), 0, silent),
    )
    assert folds[:60].tolist() == folds[60:].tolist()
    assert len(set(zip(folds[annotations.image], annotations.label, strict=True))) == 12


def test_a_detector_lends_its_box_and_class_but_not_a_neighbours_box():
    drawn = np.array([[0, 0, 10, 14], [4, 0, 14, 10], [50, 50, 60, 60.0]])
    found = np.array([[0, 0, 10, 10], [50, 50, 60, 60.0]])
    annotations = Found(np.vstack([found[:1], drawn[1:]]), np.zeros(3, int), np.ones(3))
    opinion = Opinion({}, drawn, np.zeros((3, 2)))
    claims = Claims(drawn, np.zeros(3, int), np.arange(3))
    advised = consult(Found(found, np.array([0, 1]), np.full(2, 0.9)), claims, annotations, opinion)
    assert advised.boxes.tolist() == [found[0].tolist(), *drawn[1:].tolist()]
    assert advised.classes[2].argmax() == 1


def test_a_detectors_results_lead_to_a_missing_box(sample_dataset, quick_options, monkeypatch):
    monkeypatch.setattr(audit_module, "EFFORT", 0.01)  # So little that only the detector can know.
    part = sample_dataset.subset(range(40))
    truth = part.annotations
    detections = Detections(truth.image, truth.label, truth.boxes, np.full(len(truth), 0.9))
    lacking = replace(part, annotations=truth.take(np.arange(1, len(truth))))
    found = audit(lacking, detections=detections, recipe=quick_options.recipe).findings
    best = next(finding for finding in found if finding.kind == "missing")
    assert (best.image, best.label) == (truth.image[0], truth.label[0])
    assert iou(np.array([best.box]), truth.boxes[:1]) > 0.9
