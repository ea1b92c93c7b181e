import pytest

from ada_gui.core.errors import AdaError
from ada_gui.formats import open_dataset
from ada_gui.workflows.compare import Agreement, compare, compare_raters, open_other, rater_fields
from ada_gui.workflows.review import Filter, Queue, Review, corrected_dataset, items, open_review
from tests.labels import PETS, PETS_CORRECTED, labels_of, make


def accept_all(comparison, review):
    queue = Queue(review, comparison.findings)
    queue.decide({item.target: items.accept(item, None) for item in map(queue.item, queue.select(Filter()))})
    return labels_of(corrected_dataset(review)[0])


def test_each_kind_of_disagreement_is_counted_once(tmp_path):
    result = compare(make(tmp_path / "old"), make(tmp_path / "new", PETS_CORRECTED))
    assert result.total == Agreement(2, 1, 1, 1, 1, 5, 5)
    assert (result.total.f1, result.by_class["dog"].f1) == (0.4, 0.8)
    assert result.names == ("old/labels.json", "new/labels.json")
    assert compare(result.dataset, make(tmp_path / "new", PETS_CORRECTED), iou=0.5).total.agreed == 3


def test_accepting_every_disagreement_gives_the_other_labels(tmp_path):
    other = {**PETS_CORRECTED, "b.png": [("fox", (24, 30, 90, 110))]}
    first = make(tmp_path / "old")
    assert accept_all(compare(first, make(tmp_path / "new", other)), Review(first)) == other


def test_ids_order_and_picture_size_do_not_matter(tmp_path):
    doubled = {
        name: [(label, [2 * side for side in box]) for label, box in PETS[name]]
        for name in ("c.png", "a.png")
    }
    second = make(tmp_path / "new", doubled, classes=["dog", "cat"], size=(320, 240))
    result = compare(make(tmp_path / "old"), second)
    assert (result.total.f1, result.images, result.images_left_out, result.findings.findings) == (1, 2, 1, ())


def test_yolo_labels_without_pictures_borrow_the_first_sets(tmp_path):
    first = make(tmp_path / "old", {"a.png": [("cat", (40, 30, 120, 90))]})
    (tmp_path / "new").mkdir()
    (tmp_path / "new/classes.txt").write_text("cat\n")
    (tmp_path / "new/a.txt").write_text("0 0.5 0.5 0.5 0.5\n")
    assert compare(first, open_other(tmp_path / "new", first)).total.agreed == 1


def test_sets_with_no_image_in_common_are_refused(tmp_path):
    with pytest.raises(AdaError, match="no labelled image in common"):
        compare(make(tmp_path / "old"), make(tmp_path / "new", {"x.png": PETS["a.png"]}))


def test_two_raters_in_one_file_are_settled_into_one_set(tmp_path):
    labels = {
        name: [
            (*box, {"rater_id": rater})
            for rater, each in enumerate((PETS, PETS_CORRECTED))
            for box in each[name]
        ]
        for name in PETS
    }
    dataset = make(tmp_path, {**labels, "d.png": [("cat", (5, 5, 50, 50), {"rater_id": 0})]})
    assert rater_fields(dataset) == {"rater_id": ["0", "1"]}
    result = compare_raters(dataset, "rater_id")
    assert (result.total, result.images_left_out) == (Agreement(2, 1, 1, 1, 1, 5, 5), 1)
    settled = accept_all(result, Review(dataset, tmp_path / "r.ada-review", result.rater))
    assert settled == {**PETS_CORRECTED, "d.png": [("cat", (5, 5, 50, 50))]}
    assert labels_of(corrected_dataset(open_review(dataset, tmp_path / "r.ada-review"))[0]) == settled
    with pytest.raises(AdaError, match="Its values are: 0, 1"):
        compare_raters(dataset, "rater_id", ("0", "2"))


def test_agreement_between_lvis_raters_is_the_same_either_way_round(real_data):
    dataset = open_dataset(real_data / "two-raters")
    one, other = (compare_raters(dataset, "rater_id", pair).total for pair in (("r1", "r2"), ("r2", "r1")))
    assert one.f1 == other.f1 > 0.5
    assert (one.only_first, one.misplaced) == (other.only_second, other.misplaced)
