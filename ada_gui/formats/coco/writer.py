"""Writing COCO JSON."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

import msgspec
import numpy as np

from ada_gui.core.boxes import to_xywh
from ada_gui.core.dataset import Id
from ada_gui.core.progress import Step
from ada_gui.formats.coco.records import IdIndex, LooseId, tidy_id
from ada_gui.formats.files.large_json import Document
from ada_gui.formats.writing.plan import Export, tidy
from ada_gui.formats.writing.sheets import Sheet, place_pictures, plan_sheets


class _Keys(msgspec.Struct, gc=False):
    id: LooseId = None
    image_id: LooseId = None


class _FreeIds:
    """Hands out the wanted id, or a new number if the file has that one already."""

    def __init__(self, used: set[Any], spare: Iterator[int] | None = None) -> None:
        self._used, self._spare = used, spare or _numbers_after(used)

    def take(self, wanted: Id) -> Id:
        while wanted in self._used:
            wanted = next(self._spare)
        self._used.add(wanted)
        return wanted


def _numbers_after(ids: Iterable[Any]) -> Iterator[int]:
    return count(1 + max((key for key in ids if isinstance(key, int)), default=0))


def write(export: Export) -> None:
    names = place_pictures(export)
    # One supply for all the splits' files, so that a new id in one is not an old id of another.
    spare_ids = _numbers_after(export.dataset.annotations.ids.tolist())
    for sheet in plan_sheets(
        export, lambda split: f"annotations/instances{'_' if split else ''}{split}.json"
    ):
        source = Document(sheet.source) if sheet.source else None
        document = (
            dict(source.sections) if source else {"info": {}, "licenses": [], "images": [], "annotations": []}
        )
        category_ids = _write_categories(export, sheet, source, document)
        image_ids = _write_images(export, sheet, source, document, names)
        _write_annotations(export, sheet, source, document, image_ids, category_ids, spare_ids)
        export.write(sheet.name, msgspec.json.encode(document))
    if export.source is None:
        template = "Boxes marked by a 'difficult' field, which most COCO tools ignore: {:,}."
        export.note(template, export.dataset.annotations.difficult.sum())


def _items(file: Document | None, section: str) -> list[tuple[Any, _Keys]]:
    """Each item's own bytes, with its ids."""
    if file is None:
        return []
    keys = (key or _Keys() for key in file.items(section, _Keys))
    return list(zip(file.items(section, msgspec.Raw), keys, strict=True))


def _write_categories(
    export: Export, sheet: Sheet, file: Document | None, document: dict[str, Any]
) -> list[Id]:
    """Each class's id in this file. A class is matched to the source's by id, so that it can be renamed."""
    dataset, source = export.dataset, export.source
    listed = _items(file, "categories")
    known: dict[Id, tuple[Id, str]] = {}
    if source and sheet.source:
        for label, category_id in source.settings["category_ids"][sheet.source].items():
            known[source.class_ids[label]] = category_id, source.classes[label]
    free = _FreeIds({tidy_id(keys.id) for _, keys in listed} | {key for key, _ in known.values()})
    used = {
        label
        for image in (*sheet.kept.values(), *sheet.added)
        for label in dataset.annotations.label[dataset.rows_of(image)].tolist()
    }
    in_source = set(source.class_ids) if source and sheet.source else set()
    ids, added = [], []
    renamed: dict[LooseId, str] = {}
    for label, (class_id, name) in enumerate(zip(dataset.class_ids, dataset.classes, strict=True)):
        if class_id in known:
            ids.append(known[class_id][0])
            renamed.update({ids[-1]: name} if name != known[class_id][1] else {})
        else:
            ids.append(free.take(class_id))
            added += [{"id": ids[-1], "name": name}] if label in used or class_id not in in_source else []
    if added or renamed or not sheet.source:
        document["categories"] = [
            msgspec.json.decode(raw) | {"name": renamed[keys.id]} if keys.id in renamed else raw
            for raw, keys in listed
        ] + added
    return ids


def _write_images(
    export: Export, sheet: Sheet, file: Document | None, document: dict[str, Any], names: dict[int, str]
) -> dict[int, Any]:
    """Each image's id in this file."""
    dropped = {entry.place for entry in sheet.dropped}
    listed = [(place, *item) for place, item in enumerate(_items(file, "images")) if place not in dropped]
    ids = {sheet.kept[place]: keys.id for place, _, keys in listed if place in sheet.kept}
    records: list[Any] = []
    for place, raw, _ in listed:
        name = names.get(sheet.kept.get(place, -1))
        records.append(raw if name is None else msgspec.json.decode(raw) | {"file_name": name})
    free = _FreeIds({keys.id for _, _, keys in listed})
    for index in sheet.added:
        image = export.dataset.images[index]
        ids[index] = free.take(image.id)
        name = names.get(index, image.name)
        records.append({"id": ids[index], "file_name": name, "width": image.width, "height": image.height})
    document["images"] = records
    return ids


def _write_annotations(
    export: Export,
    sheet: Sheet,
    file: Document | None,
    document: dict[str, Any],
    image_ids: dict[int, Any],
    category_ids: list[Id],
    spare_ids: Iterator[int],
) -> None:
    rows = export.dataset.annotations
    dropped = IdIndex((entry.id, 0) for entry in sheet.dropped)
    staying = {image_ids[image] for image in sheet.kept.values()}
    listed = [
        (place, raw, keys)
        for place, (raw, keys) in enumerate(_items(file, "annotations"))
        if not dropped or keys.image_id in staying or dropped[keys.image_id] < 0
    ]
    free = _FreeIds({keys.id for _, _, keys in listed}, spare_ids)
    boxes, ids = to_xywh(rows.boxes), rows.ids.tolist()
    is_copy = np.ones(len(rows), bool)
    is_copy[np.unique(export.origins, return_index=True)[1]] = False

    def revise(raw: Any, row: int) -> dict[str, Any]:
        if row % 10_000 == 0:
            export.progress(Step("Writing labels", row, len(rows)))
        new = raw is None
        record = {} if new else msgspec.json.decode(raw)
        if new or is_copy[row]:
            record |= {"id": free.take(ids[row]), "image_id": image_ids[rows.image[row]]}
        if new or export.relabelled[row]:
            record["category_id"] = category_ids[rows.label[row]]
        if new or export.moved[row]:
            record["bbox"] = box = [tidy(value) for value in boxes[row].tolist()]
            if record.get("segmentation"):
                export.note("Moved boxes that keep their old masks and areas: {:,}.")
            elif new or "area" in record:
                record["area"] = tidy(box[2] * box[3])
        if new or export.reflagged[row]:
            record["iscrowd"] = int(rows.crowd[row])
            if rows.difficult[row] or "difficult" in record:
                record["difficult"] = int(rows.difficult[row])
        return record | {name: float(values[row]) for name, values in export.extra.items()}

    own = np.flatnonzero(np.isin(rows.image, list(sheet.kept.values()))).tolist()
    foreign = np.flatnonzero(np.isin(rows.image, sheet.added)).tolist()
    items: Any = ((place, raw) for place, raw, _ in listed)
    merged = export.merge(items, sheet.read, own, revise, foreign)
    if merged or "annotations" in document:
        document["annotations"] = merged
