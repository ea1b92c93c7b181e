"""Any dataset, through any format and back."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from ada_gui.core.dataset import Annotations, Dataset, Image
from ada_gui.formats import WRITABLE_FORMATS, open_dataset, write_dataset
from tests.formats.datasets.samples import files_under, picture

EXAMPLES = int(os.environ.get("ADA_TEST_EXAMPLES", "12"))
AWKWARD = [
    "no",
    "007",
    "=A1",
    "'=B",
    "a,b",
    'x"y',
    "<b>&amp;",
    "狗",
    "two words",
    "a: b",
    "# c",
    "background",
    "1.5",
]
STEMS = ["a", "7", "x.y.z", "é ü", "a b 1", "-1", "classes", "train", "a,b", "猫"]


@st.composite
def plans(draw):
    classes = draw(st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=3, unique=True))
    stems = draw(st.lists(st.sampled_from(STEMS), min_size=1, max_size=4, unique=True))
    splits = draw(
        st.lists(st.sampled_from(["train", "val", "test", ""]), min_size=len(stems), max_size=len(stems))
    )
    eighths = st.integers(24, 150).map(lambda n: n / 8)
    box = st.tuples(st.integers(0, len(stems) - 1), st.integers(0, len(classes) - 1), *[eighths] * 4)
    return classes, stems, splits, draw(st.lists(box, min_size=1, max_size=6))


def build(root, plan):
    classes, stems, splits, rows = plan
    images = []
    for n, stem in enumerate(stems):
        size = (40 + n, 50 - n)  # which tells the pictures apart, whatever they are called
        images.append(Image(n, f"{stem}.jpg", str(picture(root / f"{stem}.jpg", size)), *size))
    boxes = [[x, y, x + width, y + height] for _, _, x, y, width, height in rows]
    annotations = Annotations.of([row[0] for row in rows], [row[1] for row in rows], boxes)
    members = {split: np.flatnonzero(np.array(splits) == split) for split in splits if split}
    return Dataset(
        root, "coco", images, tuple(classes), tuple(range(1, len(classes) + 1)), annotations, members
    )


def assert_same(found, wanted, tolerance, splits=True):
    def contents(dataset):
        rows = dataset.annotations
        return {
            image.width: (
                [split for split, images in dataset.splits.items() if splits and index in images],
                [dataset.classes[label] for label in rows.label[dataset.rows_of(index)]],
                pytest.approx(rows.boxes[dataset.rows_of(index)].ravel().tolist(), abs=tolerance)
                if dataset is wanted
                else rows.boxes[dataset.rows_of(index)].ravel().tolist(),
            )
            for index, image in enumerate(dataset.images)
        }

    assert contents(found) == contents(wanted)
    # A COCO file that has no box of a class called background rightly takes it for a placeholder.
    assert [problem for problem in found.problems if "placeholder" not in problem.message] == []


@pytest.mark.parametrize("format", WRITABLE_FORMATS)
@settings(max_examples=EXAMPLES, derandomize=True, deadline=None, database=None, phases=[Phase.generate])
@given(plan=plans(), seed=st.integers(0, 99))
@example(  # A copied box needs an id that no other split's file has.
    plan=(
        ["a", "b", "c"],
        ["x", "y", "z"],
        ["val", "", "train"],
        [(image, 0, 4, 5, 9, 9) for image in (2, 2, 0, 1, 2, 0)],
    ),
    seed=30,
)
@example(plan=(["b", "background", "a"], ["x", "y"], ["val", "train"], [(1, 1, 5, 6, 11, 16)]), seed=25)
def test_writing_reading_and_editing(format, plan, seed):
    tolerance = 1 if format in ("voc", "retinanet") else 1e-5
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        dataset = build(root / "source", plan)
        write_dataset(dataset, root / "first", format)
        first = open_dataset(root / "first")
        assert first.format == format
        # Formats that must name a training and a validation split may have to make them.
        made = format in ("voc", "yolo") and not {"train", "val"} <= set(dataset.splits)
        assert_same(first, dataset, tolerance, splits=not made)

        write_dataset(first, root / "second")
        assert files_under(root / "second") == files_under(root / "first")

        rng = np.random.default_rng(seed)
        part = first.subset(
            np.union1d(first.annotations.image[:1], np.flatnonzero(rng.random(len(first.images)) < 0.7))
        )
        rows = part.annotations.take(np.sort(rng.integers(len(part.annotations), size=len(part.annotations))))
        moves = rng.integers(2, size=(len(rows), 1)) * [-1, -1, -1, 0]
        rows = replace(rows, boxes=rows.boxes + moves, label=rng.integers(len(first.classes), size=len(rows)))
        changed = replace(part, annotations=rows)
        write_dataset(changed, root / "third")
        made = format == "yolo" and not {"train", "val"} <= set(changed.splits)
        assert_same(open_dataset(root / "third"), changed, tolerance, splits=not made)
