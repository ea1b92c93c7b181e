"""Reading COCO JSON, and LVIS, which shares its layout."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from ada_gui.core.arrays import Boxes
from ada_gui.core.boxes import from_xywh
from ada_gui.core.dataset import Id
from ada_gui.core.progress import Step
from ada_gui.formats.assemble import Conventions, id_column
from ada_gui.formats.draft import ROW, Draft, Entry
from ada_gui.formats.large_json import batches, read_json
from ada_gui.formats.paths import base_name
from ada_gui.formats.reading import BadFile, bounds, flag, number, side

CONVENTIONS = Conventions("coco", declares_sizes=True)

LooseId = int | float | str | None
EMPTY = msgspec.Raw(b"[]")
_UNDERSTOOD = {"id", "image_id", "category_id", "bbox", "area", "iscrowd", "difficult"}
_NONE = msgspec.Raw(b"null")


class ImageRecord(msgspec.Struct, gc=False):
    id: LooseId = None
    file_name: str | None = None
    coco_url: str | None = None
    width: Any = None
    height: Any = None

    @property
    def name(self) -> str:
        return self.file_name or base_name(self.coco_url or "") or str(self.id)


class Category(msgspec.Struct):
    id: LooseId = None
    name: str | int | None = None
    supercategory: Any = None


class _Annotation(msgspec.Struct, gc=False):
    image_id: LooseId = None
    category_id: LooseId = None
    id: LooseId = None
    bbox: tuple[Any, ...] | None = None
    area: Any = None
    iscrowd: Any = 0
    difficult: Any = 0
    segmentation: msgspec.Raw = _NONE


class IdIndex(dict[Any, int]):
    """Positions by id, where 7, 7.0 and "7" are one id unless the file uses them apart; -1 if unknown."""

    def __missing__(self, key: LooseId) -> int:
        if isinstance(key, str):
            return self.get(number(key), -1)
        return self.get(str(tidy_id(key)), -1)


def tidy_id(value: LooseId) -> Id | None:
    if isinstance(value, float):
        return int(value) if value.is_integer() else str(value)
    return value


def xywh_boxes(values: list[Any]) -> Boxes:
    """Corners from `bbox` values; NaN for one that is not four numbers."""
    try:
        if set(map(len, values)) == {4}:
            return from_xywh(np.fromiter(chain.from_iterable(values), float, 4 * len(values)).reshape(-1, 4))
    except (TypeError, ValueError, OverflowError):
        pass
    tidy = [list(map(number, box)) if box and len(box) == 4 else [math.nan] * 4 for box in values]
    return from_xywh(np.array(tidy, float).reshape(-1, 4))


def read(draft: Draft, files: list[str]) -> None:
    draft.read_each(files, _read_file)


def _read_file(draft: Draft, file: str) -> None:
    sections = read_json(file, dict[str, msgspec.Raw])
    if "images" not in sections:
        raise BadFile(file, "has no 'images' list, so it is not a COCO dataset.")
    categories = [item for batch in batches(sections.get("categories", EMPTY), Category) for item in batch]
    images = _read_images(draft, file, sections["images"])
    category_index = IdIndex()
    for position, category in enumerate(categories):
        if category is not None:
            category_index.setdefault(tidy_id(category.id), position)
    first_block, done = len(draft.blocks), 0
    for batch in batches(sections.get("annotations", EMPTY), _Annotation):
        draft.progress(Step("Reading boxes", done))
        items = [item or _Annotation() for item in batch]
        rows = np.zeros(len(items), ROW)
        rows["place"] = np.arange(done, done := done + len(items))
        rows["entry"] = [images[item.image_id] for item in items]
        rows["label"] = [category_index[item.category_id] for item in items]
        rows["corners"] = xywh_boxes([item.bbox for item in items])
        rows["area"] = [item.area if type(item.area) is float else number(item.area) for item in items]
        rows["crowd"] = [item.iscrowd != 0 and flag(item.iscrowd) for item in items]
        rows["difficult"] = [item.difficult != 0 and flag(item.difficult) for item in items]
        usable = np.ones(len(items), bool)
        for index in np.flatnonzero(
            (rows["entry"] < 0) | (rows["label"] < 0) | np.isnan(rows["corners"][:, 0])
        ):
            item = items[index]
            if rows["entry"][index] < 0:
                usable[index] = False
                draft.log.add(
                    file, "Skipped annotation {}: no image has the id {!r}.", item.id, item.image_id
                )
                continue
            if item.category_id is None:
                usable[index] = False
                draft.log.add(file, "Skipped annotation {}: it has no category.", item.id)
                continue
            if category_index[item.category_id] < 0:
                category_index[item.category_id] = len(categories)
                categories.append(Category(item.category_id))
                draft.log.add(
                    file, "Category {!r} is used but not listed; its id is its name.", item.category_id
                )
            rows["label"][index] = category_index[item.category_id]
            if not item.bbox:
                rows["corners"][index] = _outline_box(item.segmentation)
                draft.log.add(
                    file, "Annotation {} has no bbox; its polygon's is used if it has one.", item.id
                )
        draft.blocks.append(rows[usable])
        ids = id_column([item.id for item in items])
        draft.annotation_ids.append(
            (id_column(list(map(tidy_id, ids))) if ids.dtype == object else ids)[usable]
        )
    blocks = draft.blocks[first_block:]
    used = {label for block in blocks for label in np.unique(block["label"]).tolist()}
    labels = np.array(_declare(draft, file, categories, used), np.int32)
    for block in blocks:
        block["label"] = labels[block["label"]]


def _read_images(draft: Draft, file: str, section: Any) -> IdIndex:
    split = draft.split_of(file)
    index = IdIndex()
    for place, image in enumerate(chain.from_iterable(batches(section, ImageRecord))):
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
    labels = []
    for position, category in enumerate(categories):
        label = -1
        if category is None or (category_id := tidy_id(category.id)) is None:
            draft.log.add(file, "Skipped category number {}: it has no usable id or name.", position + 1)
        else:
            name = str(category_id if category.name in (None, "") else category.name)
            is_parent = name in parents and category.supercategory == "none"
            if position not in used and (is_parent or name.strip("_").lower() == "background"):
                draft.log.add(file, "The category {!r} is an unused placeholder, and is not a class.", name)
            else:
                if category_id in ids.values():
                    template = "Two categories have the id {!r}; its boxes are not given to {!r}. Check them."
                    draft.log.add(file, template, category_id, name)
                label = earlier.pop(name) if name in earlier else draft.declare(name, category_id)
                ids[label] = category_id
        labels.append(label)
    return labels


def fields(file: str) -> Iterator[dict[str, object]]:
    """What each annotation says besides its ids, class, box and flags."""
    section = read_json(file, dict[str, msgspec.Raw]).get("annotations", EMPTY)
    for item in chain.from_iterable(batches(section, dict[str, Any])):
        found = {key: value for key, value in (item or {}).items() if key not in _UNDERSTOOD}
        if isinstance(found.get("attributes"), dict):
            found.update(found.pop("attributes"))
        yield found
