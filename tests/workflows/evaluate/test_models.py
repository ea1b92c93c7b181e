import json
from dataclasses import replace

import numpy as np
import pytest

from ada_gui.cli.main import run_command
from ada_gui.core.cache import image_digest
from ada_gui.core.errors import AdaError
from ada_gui.core.model import load_model
from ada_gui.core.recipe import Recipe
from ada_gui.formats import open_dataset
from ada_gui.workflows.evaluate import Evaluation, Scorecard, as_text, cases, evaluate
from ada_gui.workflows.predict import predict
from tests.experiments import write_squares
from tests.inspecting import ODD_CLASS, squares_model, write_mixed


@pytest.fixture
def model_path(tmp_path_factory):
    return squares_model(tmp_path_factory.getbasetemp())


@pytest.fixture
def model(model_path):
    return load_model(model_path)


@pytest.fixture
def copies(tmp_path):
    """Copies of the twelve pictures that the model was trained on or held out, and four new ones."""
    return open_dataset(write_squares(tmp_path / "copies", 16))


def test_training_pictures_are_left_out_wherever_they_are(model, copies):
    evaluation = evaluate(copies, model=model)
    assert len(evaluation.dataset.images) == 16 - len(model.training.seen) < 16
    assert not {image_digest(image) for image in evaluation.dataset.images} & model.training.seen


def test_training_pictures_are_scored_only_on_request_and_with_a_note(model, copies):
    seen = copies.subset(
        [n for n, image in enumerate(copies.images) if image_digest(image) in model.training.seen]
    )
    with pytest.raises(AdaError, match="trained on every one"):
        evaluate(seen, model=model)
    assert f"trained on {len(seen.images)} of these images" in evaluate(seen, model=model, seen=True).notes[0]


def test_a_model_scores_what_its_own_predictions_score(model, copies):
    card = Scorecard(evaluate(copies, model=model, seen=True))

    def imported(task, **options):
        return Scorecard(evaluate(copies, detections=predict(model, copies, task, **options))).overall

    assert card.overall["voc07_ap"] == imported("detect")["voc07_ap"] > 0
    assert card.overall["top1@0.7"] == imported("localize")["top1@0.7"]
    assert card.overall["top1_f@0.7"] == imported("localize", decoder="f")["top1@0.7"]
    assert card.overall["top1_f@0.7"] <= card.overall["oracle@0.7"]
    assert cases.figure_cases(card, "oracle@0.7").correct.mean() == card.overall["oracle@0.7"]


def test_a_model_that_only_localises_is_not_told_which_classes_are_present(model, copies):
    evaluation = evaluate(copies, model=replace(model, scorer=None), seen=True)
    assert len(evaluation.run.detections) == 16 * 2
    assert "only localises" in evaluation.notes[-1]


def test_unknown_classes_and_unreadable_pictures_are_named_rather_than_scored(model, tmp_path):
    dataset = open_dataset(write_mixed(tmp_path / "mixed"))
    (tmp_path / "mixed" / "3.png").write_bytes(b"not a picture")
    evaluation = evaluate(dataset, model=model, seen=True)
    assert (evaluation.dataset.classes, len(evaluation.dataset.images)) == (("red", "blue"), 11)
    assert all(words in " ".join(evaluation.notes) for words in (ODD_CLASS, "cannot be read: 1 image"))


def test_the_command_reports_both_decoders_and_the_oracle(model, model_path, copies, capsys):
    assert run_command("evaluate", [str(copies.source), "--model", str(model_path), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["decoder"] == model.decoder and "never seen" in printed["scope"]
    assert printed["classes"]["red"].keys() >= {"top1@0.5", "top1_f@0.7", "oracle@0.7"}


def test_a_class_that_the_fast_recipes_proposals_miss_is_named_with_the_remedy(model, tmp_path):
    run = evaluate(open_dataset(write_squares(tmp_path / "many", 24)), model=model, seen=True).run
    best_iou = np.where(run.dataset.annotations.label == run.dataset.classes.index("red"), 0.3, 0.9)
    fast = replace(run, best_iou=best_iou, recipe=Recipe())

    def notes(run):
        return [line for line in as_text(Scorecard(Evaluation.of(run))).splitlines() if "--detail" in line]

    (note,) = notes(fast)
    assert "low for red (0.0):" in note and "--detail high" in note
    assert not notes(replace(run, best_iou=best_iou)), "the paper's proposals do not depend on the detail"
    assert not notes(replace(fast, best_iou=best_iou + 0.3))
    assert not notes(fast.on_images(np.arange(6))), "too few images to tell"
