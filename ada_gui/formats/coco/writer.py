"""Writing COCO JSON."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from ada_gui.core.dataset import Id
from ada_gui.core.progress import Step
from ada_gui.formats.coco.annotations import Annotations, FreeIds, Keys, numbers_after
from ada_gui.formats.coco.records import IdIndex, tidy_id
from ada_gui.formats.writing.json_text import JsonFile, decode
from ada_gui.formats.writing.plan import Export
from ada_gui.formats.writing.sheets import Sheet, place_pictures, plan_sheets

CREDITS = ("info", "licenses")


def write(export: Export) -> None:
    names, annotations = place_pictures(export), Annotations(export)
    # One supply for all the splits' files, so that a new id in one is not an old id of another.
    spare_ids = numbers_after(export.dataset.annotations.ids.tolist())
    wanted_ids = _image_ids(export)
    for sheet in plan_sheets(
        export, lambda split: f"annotations/instances{'_' if split else ''}{split}.json"
    ):
        file = JsonFile(sheet.source, plain=export.repairs) if sheet.source else None
        writer = _File(export, sheet, file, annotations)
        category_ids = writer.write_categories()
        image_ids = writer.write_images(names, wanted_ids)
        writer.write_annotations(image_ids, category_ids, spare_ids)
        export.write(sheet.name, file.encode() if file else msgspec.json.encode(writer.sections))
    if export.source is None:
        template = "Boxes marked by a 'difficult' field, which most COCO tools ignore: {:,}."
        export.note(template, export.dataset.annotations.difficult.sum())


def _image_ids(export: Export) -> list[Id]:
    """torchvision and COCOeval take only integers. Other ids stay where a COCO file gave them."""
    ids = [image.id for image in export.dataset.images]
    if export.source:
        return ids
    free = FreeIds(key for key in ids if isinstance(key, int))
    template = "Images numbered anew, as COCO's tools take only whole numbers for ids: {:,}."
    export.note(template, sum(not isinstance(key, int) for key in ids))
    return [key if isinstance(key, int) else free.take(None) for key in ids]


class _File:
    def __init__(self, export: Export, sheet: Sheet, file: JsonFile | None, annotations: Annotations) -> None:
        self.export, self.sheet, self.file, self.annotations = export, sheet, file, annotations
        self.sections: dict[str, Any] = (
            file.sections if file else {"info": {}, "licenses": [], "images": [], "annotations": []}
        )
        self._others: dict[str, list[Any]] = {}
        items = annotations.items(sheet.source, file) if sheet.source else []
        dropped = IdIndex((entry.id, 0) for entry in sheet.dropped)
        staying = IdIndex((entry.id, 0) for image in sheet.kept.values() if (entry := export.entry(image)))
        self.listed = [
            (place, item, keys)
            for place, (item, keys) in enumerate(zip(items, map(Keys.of, items), strict=True))
            if not dropped
            or not _is_id(keys.image_id)
            or staying[keys.image_id] >= 0
            or dropped[keys.image_id] < 0
        ]

    def _items(self, section: str) -> list[tuple[Any, Any]]:
        """Each item's text, with its id."""
        return [(item, Keys.of(item).id) for item in self.file.items(section)] if self.file else []

    def write_categories(self) -> list[Id]:
        """Each class's id in this file."""
        export, sheet, dataset, source = self.export, self.sheet, self.export.dataset, self.export.source
        listed = self._items("categories")
        known: dict[int, Id] = (
            source.settings["category_ids"][sheet.source] if source and sheet.source else {}
        )
        old_label: dict[Any, int] = {key: label for label, key in reversed(known.items())}
        spelt = {tidy_id(key): key for _, key in listed if _is_id(key)}
        free = FreeIds([*spelt, *known.values()])
        own = {int(export.class_map[label]): (label, key) for label, key in known.items()}
        ids = [
            spelt.get(own[label][1], own[label][1])
            if label in own
            else free.take(key if source or isinstance(key, int) else None)
            for label, key in enumerate(dataset.class_ids)
        ]
        # A category outlives its class while an annotation that was not read still has it.
        unread = {
            tidy_id(keys.category_id)
            for place, _, keys in self.listed
            if place not in sheet.read and _is_id(keys.category_id)
        }
        entries = []
        for item, key in listed:
            label = old_label.pop(tidy_id(key), None) if _is_id(key) else None
            stays = label is None or (export.class_map[label] < 0 and tidy_id(key) in unread)
            entries.append((None if stays else label, item))

        def revise(item: Any, label: int) -> Any:
            name = dataset.classes[label]
            if item is None:
                return {"id": ids[label], "name": name}
            renamed = source and source.classes[own[label][0]] != name
            return decode(item) | {"name": name} if renamed else item

        rows = np.isin(dataset.annotations.image, [*sheet.kept.values(), *sheet.added])
        used = np.unique(dataset.annotations.label[rows & (export.relabelled | export.repairs)]).tolist()
        new = np.setdiff1d(np.arange(len(ids)), export.class_map if sheet.source else []).tolist()
        if (
            (merged := export.merge_classes(entries, revise, sorted({*used, *new})))
            or not self.file
            or listed
        ):
            self.sections["categories"] = merged
        return ids

    def write_images(self, names: dict[int, str], wanted_ids: list[Id]) -> dict[int, Any]:
        """Each image's id in this file."""
        export, sheet, images = self.export, self.sheet, self.export.dataset.images
        dropped = {entry.place for entry in sheet.dropped}
        # An image that this file labels a second time keeps its record, and gets the first file's boxes.
        places = sheet.kept | sheet.repeated
        ids, records, used = {}, [], []
        for place, (item, key) in enumerate(self._items("images")):
            if (index := places.get(place)) is not None:
                ids[index], image = key, images[index]
                fields: dict[str, Any] = {"file_name": names[index]} if index in names else {}
                if export.repairs and export.source and not export.source.sizes_guessed:
                    fields |= {"width": image.width, "height": image.height}
                if fields and (record := decode(item)) != record | fields:
                    item = record | fields
            elif place in dropped:
                continue
            records.append(item)
            used.append(key)
        free = FreeIds(used)
        for index in (index for index in sheet.added if index not in ids):
            image, ids[index] = images[index], free.take(wanted_ids[index])
            name = names.get(index, image.name)
            own = {"id": ids[index], "file_name": name, "width": image.width, "height": image.height}
            records.append(self._earlier_record(index) | own)
        self.sections["images"] = records
        return ids

    def _earlier_record(self, index: int) -> dict[str, Any]:
        """That of an image from another file. Its licence comes along, and its split is renamed."""
        if (entry := self.export.entry(index)) is None:
            return {}
        if entry.file not in self._others:
            other = JsonFile(self.export.source_file(entry.file), plain=True)
            self._others[entry.file] = other.items("images")
            if self.file is None:
                self.sections |= {key: other.sections[key] for key in CREDITS if key in other.sections}
        record = decode(self._others[entry.file][entry.place])
        return record | {"split": self.export.homes[index]} if "split" in record else record

    def write_annotations(
        self, image_ids: dict[int, Any], category_ids: list[Id], spare: Iterator[int]
    ) -> None:
        export, sheet, rows = self.export, self.sheet, self.export.dataset.annotations
        free = FreeIds((keys.id for _, _, keys in self.listed), spare)
        wanted = [key if export.source or isinstance(key, int) else None for key in rows.ids.tolist()]
        faulty, nameless = self._faults(set(image_ids.values()), set(category_ids))
        is_copy = np.ones(len(rows), bool)
        is_copy[np.unique(export.origins, return_index=True)[1]] = False

        def revise(item: Any, row: int) -> dict[str, Any]:
            if row % 10_000 == 0:
                export.progress(Step("Preparing labels", row, len(rows)))
            place = -1 if item is None or export.source is None else export.source.places[export.origins[row]]
            keys: dict[str, Any] = {}
            if item is None or is_copy[row] or place in nameless:
                keys["id"] = free.take(wanted[row])
            if keys or place in faulty:
                keys["image_id"] = image_ids[rows.image[row]]
            if keys or export.relabelled[row]:
                keys["category_id"] = category_ids[rows.label[row]]
            return self.annotations.revise(self.annotations.as_read(row) if item is None else item, row, keys)

        own = np.flatnonzero(np.isin(rows.image, list(sheet.kept.values()))).tolist()
        foreign = np.flatnonzero(np.isin(rows.image, sheet.added)).tolist()
        items: Any = ((place, item) for place, item, _ in self.listed)
        merged = export.merge(items, sheet.read, own, revise, foreign, faulty=faulty)
        if merged or "annotations" in self.sections:
            self.sections["annotations"] = merged

    def _faults(self, image_ids: set[Any], category_ids: set[Id]) -> tuple[set[int], set[int]]:
        """The places of the annotations that pycocotools would lose or fail on, and those that need an id."""
        faulty, nameless, seen = set(), set(), set()
        for place, _, keys in self.listed if self.export.repairs else ():
            if not _is_id(keys.id) or keys.id in seen:
                nameless.add(place)
            else:
                seen.add(keys.id)
            if place not in self.sheet.read:
                continue
            if place in nameless or not keys.is_sound:
                self.export.note("Annotations rewritten, as pycocotools would lose them or fail: {:,}.")
                faulty.add(place)
            elif keys.image_id not in image_ids or keys.category_id not in category_ids:
                faulty.add(place)
            elif keys.area is None or keys.iscrowd is None:
                self.export.note(
                    "Annotations with no area or no iscrowd in the source, which COCOeval needs: {:,}."
                )
        return faulty, nameless


def _is_id(value: Any) -> bool:
    return isinstance(value, int | float | str)
