"""Reading COCO JSON, and LVIS, which shares its layout."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from ada_gui.core.boxes import from_xywh
from ada_gui.core.dataset import Id
from ada_gui.core.progress import Step
from ada_gui.formats.coco.records import (
    Category,
    IdIndex,
    ImageRecord,
    Lookup,
    LooseId,
    are_whole,
    numbers,
    tidy_id,
    xywh_boxes,
)
from ada_gui.formats.files.contents import BadFile, bounds, flag, side, tidy_name
from ada_gui.formats.files.large_json import Document, decode_items, decode_numbers
from ada_gui.formats.reading.assemble import Conventions
from ada_gui.formats.reading.draft import ROW, Draft, Entry, Rows
from ada_gui.formats.reading.numbering import id_column

CONVENTIONS = Conventions("coco", declares_sizes=True)

_UNDERSTOOD = {"id", "image_id", "category_id", "bbox", "area", "iscrowd", "difficult"}
_NONE = msgspec.Raw(b"null")


class _Annotation(msgspec.Struct, gc=False):
    image_id: LooseId = None
    category_id: LooseId = None
    id: LooseId = None
    bbox: tuple[Any, ...] | None = None
    area: Any = None
    iscrowd: Any = 0
    difficult: Any = 0
    segmentation: msgspec.Raw = _NONE


class _PlainAnnotation(msgspec.Struct, gc=False):
    id: float
    image_id: float
    category_id: float
    bbox: tuple[float, float, float, float]
    area: float = math.nan
    iscrowd: float = 0.0
    difficult: float = 0.0


def read(draft: Draft, files: list[str]) -> None:
    draft.read_each(files, _read_file)


def _read_file(draft: Draft, file: str) -> None:
    document = Document(file, draft.progress)
    if "" in document.sections:
        raise BadFile(file, "is a list, as a detector's results are. Open the dataset that they are for.")
    if "images" not in document.sections:
        raise BadFile(file, "has no 'images' list, so it is neither COCO nor LabelMe.")
    categories = _Categories(list(document.items("categories", Category)))
    images = _read_images(draft, document)
    first_block, done = len(draft.blocks), 0
    entry_of, label_of = images.bulk(), categories.index.bulk()

    def decode(piece: bytes) -> tuple[Rows, NDArray[Any], list[int]]:
        if plain := _plain_rows(piece, entry_of, label_of):
            return *plain, []
        items = [item or _Annotation() for item in decode_items(piece, _Annotation)]
        rows, ids = _as_rows(items, images, categories.index), id_column([tidy_id(item.id) for item in items])
        odd = np.flatnonzero((rows["entry"] < 0) | (rows["label"] < 0) | np.isnan(rows["corners"][:, 0]))
        return (
            rows,
            ids,
            [row for row in odd.tolist() if not _mend(draft, file, items[row], rows[row], categories)],
        )

    for rows, ids, lost in document.pieces("annotations", decode):
        draft.progress(Step("Reading boxes", done))
        rows["place"] = np.arange(done, done := done + len(rows))
        draft.blocks.append(np.delete(rows, lost) if lost else rows)
        draft.annotation_ids.append(np.delete(ids, lost) if lost else ids)
    blocks = draft.blocks[first_block:]
    used = {label for block in blocks for label in np.flatnonzero(np.bincount(block["label"])).tolist()}
    labels = np.array(_declare(draft, file, categories.listed, used), np.int32)
    for block in blocks:
        block["label"] = labels[block["label"]]


class _Categories:
    def __init__(self, listed: list[Category | None]) -> None:
        self.listed, self.index = listed, IdIndex()
        for position, category in enumerate(listed):
            if category is not None and category.id is not None:
                self.index.setdefault(tidy_id(category.id), position)


def _plain_rows(piece: bytes, entry_of: Lookup, label_of: Lookup) -> tuple[Rows, NDArray[Any]] | None:
    """The rows and ids of annotations that need no repair, at C speed; None if one of them does."""
    if (table := decode_numbers(piece, _PlainAnnotation)) is None:
        return None
    rows, ids = np.zeros(len(table), ROW), table[:, 0]
    rows["entry"], rows["label"] = entry_of(table[:, 1]), label_of(table[:, 2])
    rows["corners"], rows["area"] = from_xywh(table[:, 3:7].clip(-1e300, 1e300)), table[:, 7]
    rows["crowd"], rows["difficult"] = table[:, 8] > 0, table[:, 9] > 0
    sound = (rows["entry"] >= 0) & (rows["label"] >= 0) & are_whole(ids)
    return (rows, ids.astype(np.int64)) if sound.all() else None


def _as_rows(items: list[_Annotation], images: IdIndex, categories: IdIndex) -> Rows:
    rows = np.zeros(len(items), ROW)
    rows["entry"] = [images[item.image_id] for item in items]
    rows["label"] = [categories[item.category_id] for item in items]
    rows["corners"] = xywh_boxes([item.bbox for item in items])
    rows["area"] = numbers([item.area for item in items])
    rows["crowd"] = _flags([item.iscrowd for item in items])
    rows["difficult"] = _flags([item.difficult for item in items])
    return rows


def _flags(values: list[Any]) -> list[bool] | bool:
    return any(values) and [bool(value) and flag(value) for value in values]


def _mend(draft: Draft, file: str, item: _Annotation, row: np.void, categories: _Categories) -> bool:
    """Fill in what a row lacks, or say why it is lost."""
    if row["entry"] < 0:
        draft.log.add(file, "Skipped annotation {}: no image has the id {!r}.", item.id, item.image_id)
        return False
    if item.category_id is None:
        draft.log.add(file, "Skipped annotation {}: it has no category.", item.id)
        return False
    if categories.index[item.category_id] < 0:
        categories.index[item.category_id] = len(categories.listed)
        categories.listed.append(Category(item.category_id))
        draft.log.add(file, "Category {!r} is used but not listed; its id is its name.", item.category_id)
    row["label"] = categories.index[item.category_id]
    if not item.bbox:
        row["corners"] = _outline_box(item.segmentation)
        if not np.isnan(row["corners"][0]):
            draft.log.add(file, "Annotation {} has no bbox; the box around its polygon is used.", item.id)
    return True


def _read_images(draft: Draft, document: Document) -> IdIndex:
    file, index = document.file, IdIndex()
    split = draft.split_of(file)
    for place, image in enumerate(document.items("images", ImageRecord)):
        if image is None or image.id is None:
            draft.log.add(file, "Skipped image number {}: it has no usable id or name.", place + 1)
            continue
        entry = Entry(
            image.name, file, side(image.width), side(image.height), tidy_id(image.id), place, split
        )
        if entry.id in index:
            first = draft.entries[index[entry.id]].name
            if first == entry.name:
                draft.log.add(file, "{} is listed twice; it is read once.", first)
                continue
            template = "{} and {} share the id {!r}; its boxes are given to the first. Check them."
            draft.log.add(file, template, first, entry.name, entry.id)
        index.setdefault(entry.id, draft.add_entry(entry))
    return index


def _outline_box(segmentation: msgspec.Raw) -> list[float]:
    try:
        polygons = msgspec.json.decode(segmentation, type=list[list[float]])
    except msgspec.ValidationError:
        polygons = []
    points = list(chain.from_iterable(polygons))
    return bounds(points[::2], points[1::2])


def _declare(draft: Draft, file: str, categories: list[Category | None], used: set[int]) -> list[int]:
    """Each category's label. Files of one dataset are joined by class name, whatever their ids."""
    earlier = dict(draft.labels)
    parents = {item.supercategory for item in categories if item and isinstance(item.supercategory, str)}
    ids: dict[int, Id] = draft.settings.setdefault("category_ids", {}).setdefault(file, {})
    labels, seen = [], set()
    for position, category in enumerate(categories):
        label = -1
        if category is None or (category_id := tidy_id(category.id)) is None:
            draft.log.add(file, "Skipped category number {}: it has no usable id or name.", position + 1)
        else:
            name = str(category_id if category.name in (None, "") else category.name)
            is_parent = name in parents and category.supercategory == "none"
            if position not in used and (is_parent or name.strip("_").lower() == "background"):
                draft.log.add(
                    file, "Skipped the category {!r}: in this file it is an unused placeholder.", name
                )
            else:
                if category_id in seen:
                    template = "Two categories have the id {!r}; its boxes are not given to {!r}. Check them."
                    draft.log.add(file, template, category_id, name)
                label = earlier.pop(tidy_name(name), -1)
                label = draft.declare(name, category_id) if label < 0 else label
                ids[label] = category_id
                seen.add(category_id)
        labels.append(label)
    return labels


def fields(file: str) -> Iterator[dict[str, object]]:
    """What each annotation says besides its ids, class, box and flags."""
    for item in Document(file).items("annotations", dict[str, Any]):
        found = {key: value for key, value in (item or {}).items() if key not in _UNDERSTOOD}
        if isinstance(found.get("attributes"), dict):
            found.update(found.pop("attributes"))
        yield found
