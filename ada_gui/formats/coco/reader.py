"""Reading COCO JSON, and LVIS, which shares its layout."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from ada_gui.core.boxes import from_xywh, to_xywh
from ada_gui.core.progress import Step
from ada_gui.formats.coco.categories import Categories, declare_categories
from ada_gui.formats.coco.records import (
    Boxed,
    Category,
    IdIndex,
    ImageRecord,
    Lookup,
    LooseId,
    PlainBoxed,
    are_whole,
    boxes_of,
    numbers,
    tidy_id,
)
from ada_gui.formats.files.contents import BadFile, bounds, flag, side
from ada_gui.formats.files.large_json import Document, decode_items, decode_numbers
from ada_gui.formats.files.shapes import around_turned
from ada_gui.formats.reading.assemble import Conventions
from ada_gui.formats.reading.box_layouts import are_shares
from ada_gui.formats.reading.draft import ROW, Checked, Draft, Entry, Rows
from ada_gui.formats.reading.numbering import id_column

_UNDERSTOOD = {"id", "image_id", "category_id", "bbox", "area", "iscrowd", "difficult"}
_NONE = msgspec.Raw(b"null")


class _Annotation(Boxed, gc=False):
    id: LooseId = None
    area: Any = None
    iscrowd: Any = 0
    difficult: Any = 0
    segmentation: msgspec.Raw = _NONE


class _PlainAnnotation(PlainBoxed, gc=False):
    id: float
    image_id: float
    category_id: float
    bbox: tuple[float, float, float, float]
    area: float = math.nan
    iscrowd: float = 0.0
    difficult: float = 0.0


def read(draft: Draft, files: list[str]) -> Conventions:
    # Where two files label one picture the first is read, and that must not be a detector's.
    draft.read_each(sorted(files, key=_has_scores) if files[1:] else files, _read_file)
    return Conventions("coco", declares_sizes=True, lists_unlabelled=True)


def _has_scores(file: str) -> bool:
    """Going by a few places in it, as the file may be large."""
    with suppress(OSError), open(file, "rb") as stream:
        size = stream.seek(0, os.SEEK_END)
        for eighth in range(8):
            stream.seek(size * eighth // 8)
            if b'"score"' in stream.read(1 << 16):
                return True
    return False


def _read_file(draft: Draft, file: str) -> None:
    document = Document(file, draft.progress)
    if "" in document.sections:
        raise BadFile(file, "is a list, as a detector's results are. Open the dataset that they are for.")
    if "images" not in document.sections:
        raise BadFile(file, "has no 'images' list, so it is neither COCO nor LabelMe.")
    categories = Categories(list(document.items("categories", Category)))
    images, checked = _read_images(draft, document)
    first_block, done = len(draft.blocks), 0
    entry_of, label_of = images.bulk(), categories.index.bulk()

    def decode(piece: bytes) -> tuple[Rows, NDArray[Any], list[int]]:
        if plain := _plain_rows(piece, entry_of, label_of):
            return *plain, []
        items = [item or _Annotation() for item in decode_items(piece, _Annotation)]
        rows, ids = _as_rows(items, images, categories.index), id_column([tidy_id(item.id) for item in items])
        draft.revisable &= all(item.is_usual for item in items)
        for row, item in enumerate(items):
            if (item.rotation or item.attributes) and item.degrees and not _is_outlined(item):
                rows["corners"][row] = around_turned(rows["corners"][row].tolist(), item.degrees)
                rows["area"][row] = np.nan
                draft.log.tally(file, "A box is turned; the upright box around it is read.")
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
    labels = np.array(declare_categories(draft, file, categories.listed, used), np.int32)
    for block in blocks:
        block["label"] = labels[block["label"]]
    if blocks and are_shares(np.concatenate([to_xywh(block["corners"][:50]) for block in blocks[:200]])):
        _take_as_shares(draft, file, blocks)
    names = dict(enumerate(draft.labels))
    name_of = {key: names.get(labels[position]) for key, position in categories.index.items()}
    for entry, image in checked:
        absent, partly = (
            [name for key in keys or () if (name := name_of.get(tidy_id(key)))]
            for keys in (image.neg_category_ids, image.not_exhaustive_category_ids)
        )
        entry.checked = Checked(None if image.neg_category_ids is None else absent, partly)


def _take_as_shares(draft: Draft, file: str, blocks: list[Rows]) -> None:
    for block in blocks:
        block["corners"], block["area"] = to_xywh(block["corners"]), np.nan
        block["relative"] = block["unsure"] = True
    draft.usual_layout, draft.revisable = "xywh", False
    draft.log.add(file, "Its boxes are within 0 to 1, so they are read as shares of their pictures.")


def _plain_rows(piece: bytes, entry_of: Lookup, label_of: Lookup) -> tuple[Rows, NDArray[Any]] | None:
    """The rows and ids of annotations that need no repair, at C speed; None if one of them does."""
    if (table := decode_numbers(piece, _PlainAnnotation)) is None or table[:, 10:].any():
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
    rows["corners"] = boxes_of(items)
    rows["area"] = numbers([item.area for item in items])
    rows["crowd"] = _flags([item.iscrowd for item in items])
    rows["difficult"] = _flags([item.difficult for item in items])
    return rows


def _flags(values: list[Any]) -> list[bool] | bool:
    return any(values) and [bool(value) and flag(value) for value in values]


def _mend(draft: Draft, file: str, item: _Annotation, row: np.void, categories: Categories) -> bool:
    """Fill in what a row lacks, or say why it is lost."""
    if row["entry"] < 0:
        draft.log.add(file, "Skipped annotation {}: no image has the id {!r}.", item.id, item.image_id)
        return False
    name = item.category_name if isinstance(item.category_name, str) else None
    item.category_id = name if item.category_id is None else item.category_id
    if item.category_id is None:
        draft.log.add(file, "Skipped annotation {}: it has no category.", item.id)
        return False
    if name and categories.index[item.category_id] < 0:
        namesakes = (place for place, each in enumerate(categories.listed) if each and each.name == name)
        categories.index[item.category_id] = next(namesakes, -1)
    if categories.index[item.category_id] < 0:
        categories.index[item.category_id] = len(categories.listed)
        categories.listed.append(Category(item.category_id, name))
        template = "Category {!r} is used but not listed; {} is its name."
        draft.log.add(file, template, item.category_id, repr(name) if name else "its id")
    row["label"] = categories.index[item.category_id]
    if not item.bbox:
        row["corners"] = _outline_box(item.segmentation)
        if not np.isnan(row["corners"][0]):
            draft.log.add(file, "Annotation {} has no bbox; the box around its polygon is used.", item.id)
    return True


def _read_images(draft: Draft, document: Document) -> tuple[IdIndex, list[tuple[Entry, ImageRecord]]]:
    """The entries by id, and those whose records say which classes were looked for."""
    file, index, checked = document.file, IdIndex(), []
    split = draft.split_of(file)
    for place, image in enumerate(document.items("images", ImageRecord)):
        if image is None or image.id is None:
            draft.log.lose(file, "Skipped image number {}: it has no usable id or name.", place + 1)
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
        if image.neg_category_ids is not None or image.not_exhaustive_category_ids:
            checked.append((entry, image))
    return index, checked


def _is_outlined(item: _Annotation) -> bool:
    """Whether it has a mask or a polygon of its own, which its `bbox` then already goes around."""
    outline = msgspec.json.decode(item.segmentation)
    points = outline[0] if isinstance(outline, list) and len(outline) == 1 else outline
    return bool(points) and not (isinstance(points, list) and len(set(map(str, points[::2]))) <= 2)


def _outline_box(segmentation: msgspec.Raw) -> list[float]:
    try:
        polygons = msgspec.json.decode(segmentation, type=list[list[float]])
    except msgspec.ValidationError:
        polygons = []
    points = list(chain.from_iterable(polygons))
    return bounds(points[::2], points[1::2])


def fields(file: str) -> Iterator[dict[str, object]]:
    """What each annotation says besides its ids, class, box and flags."""
    for item in Document(file).items("annotations", dict[str, Any]):
        found = {key: value for key, value in (item or {}).items() if key not in _UNDERSTOOD}
        if isinstance(found.get("attributes"), dict):
            found.update(found.pop("attributes"))
        yield found


def image_splits(file: str) -> list[str]:
    said = ((item or {}).get("split") for item in Document(file).items("images", dict[str, Any]))
    return [each if isinstance(each, str) else "" for each in said]
