from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from ada_gui.core.backups import restore
from ada_gui.core.detections import Detections
from ada_gui.core.errors import AdaError
from ada_gui.core.states import state_counts, state_of
from ada_gui.formats import WRITABLE_FORMATS, open_dataset, write_dataset
from ada_gui.labels import editing, moving, states
from ada_gui.labels.review import open_review
from ada_gui.workflows.evaluate import evaluate
from ada_gui.workflows.save import plan_save, save
from ada_gui.workflows.train import fit, training_set
from tests.labels import labels_of, write_coco

BOX = (10, 10, 60, 50)


def coco(folder, boxed, bare):
    return write_coco(folder, {f"{n:03}.png": [("cat", BOX)] * (n < boxed) for n in range(boxed + bare)})


def yolo(folder, boxed, missing, empty=0, config=False):
    coco(folder, boxed + empty, missing).unlink()
    for n in range(boxed + empty):
        (folder / f"{n:03}.txt").write_text("0 0.5 0.5 0.2 0.2\n" * (n < boxed))
    name, text = ("data.yaml", "train: .\nnames: [cat]\n") if config else ("classes.txt", "cat\n")
    (folder / name).write_text(text)
    return folder


def table(folder, boxed, bare):
    write_dataset(
        open_dataset(coco(folder.with_name("in"), boxed, bare), boxless="empty"), folder, "retinanet"
    )
    return folder


def photos(folder, number):
    coco(folder, 0, number).unlink()
    return open_dataset(folder)


@pytest.mark.parametrize(
    ("make", "unlabelled"),
    [
        (lambda folder: coco(folder, 2, 18), 18),
        (lambda folder: coco(folder, 10, 10), 0),
        (lambda folder: table(folder, 2, 18), 0),
        (lambda folder: yolo(folder, 2, 18, config=True), 18),
        (lambda folder: yolo(folder, 20, 10), 10),
        (lambda folder: yolo(folder, 20, 10, config=True), 0),
        (lambda folder: yolo(folder, 20, 2), 0),
        (lambda folder: yolo(folder, 2, 0, empty=18), 0),
    ],
)
def test_what_a_picture_with_no_box_is_taken_for(tmp_path, make, unlabelled):
    path = make(tmp_path / "set")
    dataset = open_dataset(path)
    assert dataset.unlabelled.sum() == unlabelled
    assert any("not labelled yet" in problem.message for problem in dataset.problems) == bool(unlabelled)
    assert open_dataset(path, boxless="empty").done.all()
    boxed = len(dataset.annotations)
    assert open_dataset(path, boxless="unlabelled").done.sum() == boxed


@pytest.mark.parametrize("format", ["voc", "labelme"])
def test_a_photo_beside_the_labelled_ones_is_not_labelled_yet(tmp_path, format):
    write_dataset(open_dataset(coco(tmp_path / "in", 2, 1)), tmp_path / "set", format)
    for listed in (tmp_path / "set").rglob("Main/*.txt"):
        listed.unlink()
    Image.new("RGB", (160, 120)).save(next((tmp_path / "set").rglob("000.[jp][pn]g")).with_name("new.jpg"))
    assert open_dataset(tmp_path / "set").done.tolist() == [True, True, True, False]


@pytest.mark.parametrize("format", WRITABLE_FORMATS)
def test_an_export_has_the_empty_pictures_and_not_the_unlabelled(tmp_path, format):
    review = open_review(photos(tmp_path / "photos", 5))
    with pytest.raises(AdaError, match="none of its pictures is labelled"):
        write_dataset(review.working, tmp_path / "out", format)
    for image in (0, 1):
        review.decide(editing.add_boxes(review, image, [BOX], ["cat"]))
    review.decide(states.finish_pictures(review, [0, 2]))
    notes = " ".join(write_dataset(review.working, tmp_path / "out", format))
    assert "not labelled yet: 2 pictures" in notes and "take as done: 1" in notes
    written = {path.stem for path in (tmp_path / "out").rglob("*") if path.suffix in (".png", ".jpg")}
    assert written == {"000", "001", "002"}


@pytest.mark.parametrize("make", [lambda folder: yolo(folder, 4, 5), lambda folder: coco(folder, 4, 10)])
def test_states_outlast_a_save_that_changes_the_guess(tmp_path, make):
    path = make(tmp_path / "set")
    review = open_review(open_dataset(path))
    for image in (4, 5):
        review.decide(editing.add_boxes(review, image, [BOX], ["cat"]))
    review.decide(states.finish_pictures(review, [4, 6]))
    before, plan = review.working, plan_save(review)
    review.note_saving(review)
    save(plan)
    after = open_review(open_dataset(path)).working
    assert [state_of(after, image) for image in (4, 5, 6, 7)] == [
        "done",
        "partly labelled",
        "done",
        "not labelled yet",
    ]
    assert (state_counts(after), labels_of(after)) == (state_counts(before), labels_of(before))
    if path.is_dir():
        assert (path / "006.txt").read_text() == "" and not (path / "007.txt").exists()


def test_empty_pictures_stay_done_when_a_save_makes_them_the_most(tmp_path):
    path = coco(tmp_path / "set", 5, 9)
    review = open_review(open_dataset(path))
    review.decide(editing.delete_boxes(review, [0]))
    review.note_saving(review)
    save(plan_save(review))
    assert not open_dataset(path).done.all()
    assert open_review(open_dataset(path)).working.done.all()


@pytest.mark.parametrize(
    "later",
    [
        lambda review: moving.move_images(review, {0: ("test",)}),
        lambda review: states.reopen_pictures(review, [0]),
    ],
)
def test_a_later_split_or_state_costs_no_correction_when_the_save_is_undone(tmp_path, later):
    path = coco(tmp_path / "set", 3, 0)
    review = open_review(open_dataset(path))
    review.decide(editing.add_boxes(review, 0, [(1, 1, 9, 9)], ["cat"]))
    review.note_saving(review)
    backup = save(plan_save(review))
    saved = open_review(open_dataset(path))
    saved.decide(later(saved))
    restore(backup)
    assert labels_of(open_review(open_dataset(path)).working) == labels_of(review.working)


def test_a_late_class_is_unchecked_until_a_picture_is_finished_again(tmp_path):
    review = open_review(open_dataset(coco(tmp_path / "set", 3, 0)))
    review.decide(editing.add_boxes(review, 0, [(70, 10, 90, 50)], ["dog"]) | states.seek_classes(["dog"]))
    review.decide(states.finish_pictures(review, [0]))
    review.decide(editing.rename_class(review, "dog", "fox"))
    now = open_review(review.dataset).working
    assert [now.unchecked(image).tolist() for image in (0, 1)] == [[False, False], [False, True]]
    found = Detections(now.annotations.image, now.annotations.label, now.annotations.boxes, np.ones(4))
    assert evaluate(now, detections=found).run.dataset.classes == ("cat",)


def test_a_detection_on_an_unlabelled_picture_is_no_false_alarm(tmp_path):
    dataset = open_dataset(coco(tmp_path / "set", 2, 18))
    found = Detections(np.arange(20), np.zeros(20, int), np.tile(BOX, (20, 1)) * 1.0, np.linspace(0.5, 1, 20))
    run = evaluate(dataset, detections=found).run
    assert (len(run.dataset.images), len(run.detections)) == (2, 2) and "18 images" in run.notes[0]


def test_unlabelled_pictures_change_nothing_that_is_learned(sample_dataset, quick_options):
    options = replace(quick_options, effort=0.05, passes=1, holdout=0)
    whole = replace(sample_dataset.subset(np.arange(14)), splits={})
    ids = [image.id for image in whole.images]
    mixed = replace(
        whole, annotations=whole.annotations.take(whole.annotations.image < 4), unfinished=frozenset(ids[4:])
    )
    ours, theirs = (fit(training_set(d, options), options) for d in (mixed, whole.subset(np.arange(4))))
    assert np.array_equal(ours.scorer, theirs.scorer) and "10 pictures" in ours.training.summary
    with pytest.raises(AdaError, match="no picture is marked as done"):
        training_set(replace(mixed, unfinished=frozenset(ids)), options)
