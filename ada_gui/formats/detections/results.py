"""Detections in files: COCO results, and a text file per image."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Matrix, Vector
from ada_gui.core.boxes import from_xywh, to_xywh
from ada_gui.core.dataset import Dataset, Problem
from ada_gui.core.detections import Detections
from ada_gui.core.errors import AdaError
from ada_gui.core.files import write_bytes
from ada_gui.formats.coco.records import (
    Category,
    IdIndex,
    ImageRecord,
    LooseId,
    are_whole,
    numbers,
    tidy_id,
    xywh_boxes,
)
from ada_gui.formats.detections import text as text_results
from ada_gui.formats.files.contents import MAX_COORDINATE, BadFile, tidy_name
from ada_gui.formats.files.large_json import Document, decode_items, decode_numbers
from ada_gui.formats.files.paths import folded, parts, suffix, walk, with_suffix
from ada_gui.formats.reading.pictures import stem_key
from ada_gui.formats.sources import check_output

DETECTION_LAYOUTS = text_results.LAYOUTS


class _Result(msgspec.Struct, gc=False):
    image_id: LooseId = None
    category_id: LooseId = None
    bbox: tuple[Any, ...] | None = None
    score: Any = None


class _PlainResult(msgspec.Struct, gc=False):
    image_id: float
    category_id: float
    bbox: tuple[float, float, float, float]
    score: float


@dataclass
class _Column:
    """What each detection says its image or class is, and the dataset's index for that; -1 if it has none."""

    spelt: Sequence[Any]
    index: Indices

    @classmethod
    def of(cls, spelt: Sequence[Hashable], find: Callable[[Any], int]) -> "_Column":
        known = {value: find(value) for value in set(spelt)}
        return cls(spelt, np.fromiter(map(known.__getitem__, spelt), np.intp, len(spelt)))


def read_detections(path: str | Path, dataset: Dataset, *, layout: str | None = None) -> Detections:
    """A detector's results on a dataset, from COCO JSON or from a folder of text files, in the files' order.

    Those that match no image or class are counted and explained. `layout`, one of `DETECTION_LAYOUTS`, is
    needed only for text files whose columns could be read in two ways.
    """
    source = os.fspath(path)
    if not os.path.exists(source):
        raise AdaError(f"{source}: no such file or folder. Name COCO results or a folder of text files.")
    if not dataset.classes:
        raise AdaError(
            f"{dataset.source}: has no classes, so the numbers in {source} name nothing. Open its labels, "
            "or let a model write some with Dataset > Predict or `ada predict --to coco`."
        )
    files = walk(source) if os.path.isdir(source) else [source]
    if texts := with_suffix(files, ".txt"):
        return _read_text(source, texts, dataset, layout)
    documents = [file for file in files if file == source or suffix(file) == ".json"]
    if len(documents) > 1:
        raise AdaError(f"{source}: holds {len(documents)} JSON files. Name the one with the detections.")
    if files and not documents:
        raise AdaError(f"{source}: holds no JSON or text files. Name COCO results or a folder of text files.")
    return _read_coco(documents[0], dataset) if documents else _read_text(source, [], dataset, layout)


def write_detections(path: str | Path, detections: Detections, dataset: Dataset) -> None:
    """Write COCO results in the dataset's ids. Where it has no classes, the labels count from 1."""
    check_output(Path(path), dataset)
    class_ids = dataset.class_ids or range(1, detections.label.max(initial=0) + 2)
    columns = detections.image, detections.label, to_xywh(detections.boxes.astype(float)), detections.scores
    results = [
        _Result(dataset.images[image].id, class_ids[label], box, score)
        for image, label, box, score in zip(*(column.tolist() for column in columns), strict=True)
    ]
    write_bytes(Path(path), msgspec.json.encode(results))


def _read_coco(file: str, dataset: Dataset) -> Detections:
    find_image, find_class = _image_finder(dataset), _class_finder(dataset)
    document = Document(file)
    section = "annotations" if "annotations" in document.sections else ""
    if section not in document.sections:
        raise BadFile(file, "is neither a list of COCO results nor a COCO file with 'annotations'.")
    images: list[Any] = []
    classes: list[Any] = []
    tables: list[Matrix] = [np.empty((0, 5))]
    for image_ids, class_ids, table in document.pieces(section, _decode_results):
        images += image_ids
        classes += class_ids
        tables.append(table)
    boxes, scores = np.concatenate(tables)[:, :4], np.concatenate(tables)[:, 4]
    # A file that lists its own images and classes has ids of its own, so names are what the two share.
    if names := _listed_names(document.items("images", ImageRecord)):
        images, find_image = (
            [names.get(tidy_id(key), key) for key in images],
            _image_finder(dataset, by_id=False),
        )
    if names := _listed_names(document.items("categories", Category)):
        classes, find_class = (
            [names.get(tidy_id(key), key) for key in classes],
            _class_finder(dataset, by_id=False),
        )
    if images and np.isnan(scores).all():
        raise BadFile(file, "has no 'score' on its boxes, so they are not a detector's results.")
    problems = _shared_ids(file, dataset, set(images))
    return _match(
        file,
        dataset,
        _Column.of(images, find_image),
        _Column.of(classes, find_class),
        boxes,
        scores,
        problems,
    )


def _shared_ids(file: str, dataset: Dataset, used: set[Any]) -> list[Problem]:
    """A warning where the results could be in the own ids of a file whose images had to be renumbered."""
    source = dataset.provenance
    if source is None or source.format != "coco" or len(source.stamps) < 2:
        return []
    pairs = zip(source.images, source.entries, strict=True)
    renumbered = {image.id: entry.id for image, entry in pairs if image.id != entry.id}
    if used.isdisjoint(renumbered.values()) or not used.isdisjoint(renumbered):
        return []
    message = (
        "Several label files use the same image ids, and these are matched to the first. "
        "For results on another split, open that split's own file, or name it with --split."
    )
    return [Problem(file, message)]


def _decode_results(piece: bytes) -> tuple[list[Any], list[Any], Matrix]:
    """Image ids, class ids, and (n, 5) corners and scores."""
    table = decode_numbers(piece, _PlainResult)
    if table is not None and are_whole(table[:, :2]).all():
        images, classes = table[:, :2].astype(np.int64).T.tolist()
        return images, classes, np.column_stack([from_xywh(table[:, 2:6].clip(-1e300, 1e300)), table[:, 6]])
    items = [item or _Result() for item in decode_items(piece, _Result)]
    boxes, scores = xywh_boxes([item.bbox for item in items]), numbers([item.score for item in items])
    return (
        [item.image_id for item in items],
        [item.category_id for item in items],
        np.column_stack([boxes, scores]),
    )


def _listed_names(records: Iterable[ImageRecord | Category | None]) -> dict[Any, str]:
    return {tidy_id(item.id): str(item.name) for item in records if item and item.name is not None}


def _read_text(source: str, files: list[str], dataset: Dataset, layout: str | None) -> Detections:
    rows = text_results.read_rows(source, files)
    images = _Column.of(rows.images, _image_finder(dataset, by_id=False))
    classes = _Column.of(*text_results.class_keys(source, rows, dataset, _class_finder(dataset, by_id=False)))
    boxes, scores = text_results.boxes_and_scores(source, rows, dataset, images.index, layout)
    return _match(source, dataset, images, classes, boxes, scores, rows.problems)


def _image_finder(dataset: Dataset, *, by_id: bool = True) -> Callable[[LooseId], int]:
    ids = IdIndex((image.id, index) for index, image in enumerate(dataset.images))
    stems: dict[str, list[int]] = defaultdict(list)

    def find(key: LooseId) -> int:
        if by_id and ids[key] >= 0:
            return ids[key]
        if not isinstance(key, str):
            return -1  # a number that is no id may well be another dataset's, whatever stem it equals
        if not stems:
            for index, image in enumerate(dataset.images):
                stems[stem_key(image.path)].append(index)
        matches = stems.get(stem_key(key), [])
        if len(matches) > 1:
            folders = set(parts(key)[:-1])
            shared = {
                index: len(folders.intersection(parts(dataset.images[index].path))) for index in matches
            }
            matches = [index for index in matches if shared[index] == max(shared.values())]
        return matches[0] if len(matches) == 1 else -1

    return find


def _class_finder(dataset: Dataset, *, by_id: bool = True) -> Callable[[LooseId], int]:
    ids = IdIndex((key, label) for label, key in enumerate(dataset.class_ids) if by_id)
    names: dict[LooseId, int] = {folded(name): label for label, name in enumerate(dataset.classes)}
    names.update((name, label) for label, name in enumerate(dataset.classes))
    return lambda key: (
        ids[key] if ids[key] >= 0 else names.get(key, names.get(folded(tidy_name(str(key))), -1))
    )


def _match(
    file: str,
    dataset: Dataset,
    images: _Column,
    classes: _Column,
    boxes: Boxes,
    scores: Vector,
    problems: list[Problem],
) -> Detections:
    sound = (np.abs(boxes) < MAX_COORDINATE).all(axis=1) & np.isfinite(scores)
    kept = np.ones(len(scores), bool)
    for noun, column, known in (
        ("image", images, [image.id for image in dataset.images[:3]]),
        (
            "class",
            classes,
            [f"{name} = {key}" for name, key in zip(dataset.classes[:3], dataset.class_ids, strict=False)],
        ),
    ):
        strays = Counter(column.spelt[row] for row in np.flatnonzero(kept & (column.index < 0)).tolist())
        kept &= column.index >= 0
        if strays:
            examples = ", ".join(f"{key!r} ({count:,})" for key, count in strays.most_common(5))
            ours = ", ".join(map(str, known)) or "none"
            message = f"{strays.total():,} detections match no {noun} of the dataset, such as {examples}."
            problems.append(Problem(file, f"{message} Its {noun} ids begin: {ours}."))
    if broken := int((kept & ~sound).sum()):
        problems.append(Problem(file, f"{broken:,} detections lack a box of four numbers or a score."))
    kept &= sound
    if len(kept) and not kept.any():
        raise AdaError(f"{file}: none of its detections fits {dataset.source}. {problems[-1].message}")
    unmatched = int((~kept).sum())
    return Detections(
        images.index[kept], classes.index[kept], boxes[kept], scores[kept], unmatched, tuple(problems)
    )
