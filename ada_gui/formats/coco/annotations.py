"""COCO's annotations after the edits, with masks, keypoints and areas that agree with their boxes."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import count
from typing import Any

import msgspec
import numpy as np

from ada_gui.core.arrays import Boxes
from ada_gui.core.boxes import area, to_xywh
from ada_gui.core.dataset import Id
from ada_gui.formats.coco.masks import fit_mask, rectangle
from ada_gui.formats.files.contents import number
from ada_gui.formats.writing import outlines
from ada_gui.formats.writing.json_text import JsonFile, decode
from ada_gui.formats.writing.plan import Export, tidy

_MASK = re.compile(rb'"segmentation"\s*:\s*(\{|\[\s*[^\s\]])')


class Keys(msgspec.Struct, gc=False):
    """What trainers look an annotation up by, and what they need of it."""

    id: Any = None
    image_id: Any = None
    category_id: Any = None
    bbox: Any = None
    area: Any = None
    iscrowd: Any = None

    @classmethod
    def of(cls, item: msgspec.Raw) -> "Keys":
        try:
            return msgspec.json.decode(item, type=cls)
        except msgspec.DecodeError:
            found = decode(item)
            return cls(*map(found.get, cls.__struct_fields__)) if isinstance(found, dict) else cls()

    @property
    def is_sound(self) -> bool:
        """Whether what it says is as COCO has it. What it leaves unsaid is not ours to add."""
        return (
            _is_box(self.bbox)
            and (self.area is None or _is_number(self.area))
            and self.iscrowd in (None, 0, 1)
        )


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and value == value


def _is_box(value: Any) -> bool:
    return type(value) is list and len(value) == 4 and all(map(_is_number, value)) and min(value[2:]) >= 0


class FreeIds:
    """Hands out the wanted id, or a new number if the file has that one already."""

    def __init__(self, used: Iterable[Any], spare: Iterator[int] | None = None) -> None:
        self._used = {key for key in used if isinstance(key, int | float | str)}
        self._spare = spare or numbers_after(self._used)

    def take(self, wanted: Id | None) -> Id:
        while wanted is None or wanted in self._used:
            wanted = next(self._spare)
        self._used.add(wanted)
        return wanted


def numbers_after(ids: Iterable[Any]) -> Iterator[int]:
    return count(1 + max((key for key in ids if isinstance(key, int)), default=0))


class Annotations:
    """Makes each row's record, for all the files of one export."""

    def __init__(self, export: Export) -> None:
        self._export = export
        self._items: dict[str, list[msgspec.Raw]] = {}

    def items(self, name: str, file: JsonFile | None = None) -> list[msgspec.Raw]:
        if name not in self._items:
            self._items[name] = (file or JsonFile(name, plain=True)).items("annotations")
        return self._items[name]

    def as_read(self, row: int) -> msgspec.Raw | None:
        """A row's record in the file that it was read from, for another file that has its image too."""
        export, origin = self._export, self._export.origins[row]
        entry = export.entry(export.dataset.annotations.image[row])
        return (
            self.items(entry.file)[export.source.places[origin]]
            if export.source and entry and origin >= 0
            else None
        )

    @cached_property
    def _source_items(self) -> list[msgspec.Raw]:
        files = self._export.source.stamps if self._export.source else ()
        return [item for file in files for item in self.items(file)]

    @cached_property
    def _has_masks(self) -> bool:
        return any(map(_MASK.search, self._source_items))

    @cached_property
    def _examples(self) -> dict[int, dict[str, Any]]:
        """A record of each class, and under -1 one of any, to show what else a new one must have."""
        export = self._export
        read = np.flatnonzero(export.origins >= 0)
        labels, first = np.unique(export.dataset.annotations.label[read], return_index=True)
        found = {
            int(label): decode(self.as_read(row)) for label, row in zip(labels, read[first], strict=True)
        }
        anyone = decode(self._source_items[0]) if self._source_items else {}
        return found | {-1: anyone if isinstance(anyone, dict) else {}}

    def revise(self, item: Any, row: int, keys: dict[str, Any]) -> dict[str, Any]:
        """`keys` has the ids that must be set."""
        export, rows, new = self._export, self._export.dataset.annotations, item is None
        record: dict[str, Any] = ({} if new else decode(item)) | keys
        box = rows.boxes[row]
        if export.moved[row] or (export.repairs and not _is_box(record.get("bbox"))):
            record["bbox"] = list(map(tidy, to_xywh(box).tolist()))
        if new:
            record["area"] = tidy(area(box))
            self._complete(record, row)
        elif export.moved[row]:
            self._follow(record, box)
        if export.repairs and not _is_number(record.get("area")):
            stated = number(record.get("area"))
            record["area"] = tidy(stated if stated == stated else area(box))
        if export.reflagged[row] or (export.repairs and record.get("iscrowd") not in (0, 1)):
            record["iscrowd"] = int(rows.crowd[row])
        if export.reflagged[row] and (rows.difficult[row] or "difficult" in record):
            record["difficult"] = int(rows.difficult[row])
        return record | {name: float(values[row]) for name, values in export.extra.items()}

    def _complete(self, record: dict[str, Any], row: int) -> None:
        rows = self._export.dataset.annotations
        example = self._examples.get(int(rows.label[row]), self._examples[-1])
        if self._has_masks:
            self._export.note(outlines.BOX_AS_MASK)
            record["segmentation"] = rectangle(rows.boxes[row])
        elif "segmentation" in example:
            record["segmentation"] = []
        if isinstance(example.get("keypoints"), list):
            self._export.note(outlines.NO_KEYPOINTS, bool(example["keypoints"]))
            record |= {"keypoints": [0] * len(example["keypoints"]), "num_keypoints": 0}

    def _follow(self, record: dict[str, Any], box: Boxes) -> None:
        export = self._export
        if mask := record.get("segmentation"):
            fitted = fit_mask(mask, box)
            export.note(outlines.STRETCHED if fitted else outlines.BOX_AS_MASK)
            record["segmentation"], record["area"] = fitted or (rectangle(box), tidy(area(box)))
        elif "area" in record:
            record["area"] = tidy(area(box))
        for fields in (record, record.get("attributes")):
            if isinstance(fields, dict) and abs(number(fields.get("rotation"))) > 0:
                export.note(outlines.MADE_UPRIGHT)
                fields["rotation"] = 0
        if isinstance(values := record.get("keypoints"), list) and values and len(values) % 3 == 0:
            points = np.array(list(map(number, values))).reshape(-1, 3)
            marked = points[:, 2] > 0
            lost = marked & ~outlines.inside(points[:, :2], box)
            export.note(outlines.KEYPOINTS_LOST, lost.sum())
            record["keypoints"] = [0 if lost[index // 3] else value for index, value in enumerate(values)]
            if lost.any() and "num_keypoints" in record:
                record["num_keypoints"] = int((marked & ~lost).sum())
