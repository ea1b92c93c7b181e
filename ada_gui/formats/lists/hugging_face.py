"""A Hugging Face image folder's metadata.jsonl: a line for each picture, with its `objects`."""

import ast
import os
from typing import Any

import yaml

from ada_gui.formats.files.class_lists import name_files_in, read_names
from ada_gui.formats.files.contents import flag, number, read_text
from ada_gui.formats.files.large_json import read_json_lines
from ada_gui.formats.files.paths import child, suffix
from ada_gui.formats.files.shapes import NO_BOX, named_box
from ada_gui.formats.lists.reader import ListFormat, Listing, Picture, Shape
from ada_gui.formats.tables.layout import read_records

_BOXES = ("bbox", "bboxes", "boxes", "box")
_CLASSES = (
    "category_name",
    "category",
    "categories",
    "label",
    "labels",
    "class",
    "classes",
    "category_id",
    "name",
)


def _load(file: str) -> Listing:
    records = read_records(file) if suffix(file) == ".csv" else read_json_lines(file)
    return Listing(records, _picture, _classes(file))


def _picture(record: Any) -> Picture:
    objects = record.get("objects", record.get("annotations", record)) or []
    if isinstance(objects, str):  # a cell of metadata.csv
        objects = ast.literal_eval(objects)
    if isinstance(objects, dict):  # a list for each field, in place of a record for each object
        count = next((len(objects[key] or ()) for key in _BOXES if key in objects), 0)
        columns = {key: values for key, values in objects.items() if isinstance(values, list)}
        objects = [
            {key: values[at] for key, values in columns.items() if at < len(values)} for at in range(count)
        ]
    name = record.get("file_name") or record.get("image_file_name") or record["image"]
    return Picture(name, list(map(_shape, objects)), record.get("width"), record.get("height"))


def _shape(item: Any) -> Shape:
    item = item | next((item[key] for key in _BOXES if isinstance(item.get(key), dict)), {})
    labels = [item[key] for key in _CLASSES if key in item]
    label = next((label for label in labels if isinstance(label, str)), labels[0] if labels else None)
    box: Any = next((item[key] for key in _BOXES if key in item), ())
    listed = not isinstance(box, dict)
    values = list(map(number, box)) if listed else named_box(box)
    shape = Shape(
        label, values if len(values) == 4 else NO_BOX, unsure=listed, crowd=flag(item.get("iscrowd"))
    )
    relative = max(values, default=2) <= 1 and any(value % 1 for value in values)
    return shape._replace(relative=relative, score=number(item.get("score")))


def _classes(file: str) -> dict[int, str]:
    """From a list of names, or from the dataset's card, up to two folders above."""
    folder = file
    for _ in range(3):
        folder = os.path.dirname(folder)
        if lists := name_files_in(folder):
            return read_names(lists[0])
        if (card := child(folder, "README.md")) and (names := _card_names(read_text(card))):
            return names
    return {}


def _card_names(card: str) -> dict[int, str]:
    try:
        info = yaml.load(card.split("---")[1], yaml.BaseLoader)["dataset_info"]
        features = (info[0] if isinstance(info, list) else info)["features"]
        objects = next(feature for feature in features if feature["name"] == "objects")
        fields = objects.get("sequence") or objects.get("struct") or objects["list"]
        types = (field.get("dtype") or field.get("sequence") or field.get("list") for field in fields)
        names = next(kind for kind in types if isinstance(kind, dict) and "class_label" in kind)
        names = names["class_label"]["names"]
        return {
            int(n): str(name) for n, name in (names.items() if isinstance(names, dict) else enumerate(names))
        }
    except (yaml.YAMLError, LookupError, TypeError, AttributeError, ValueError, StopIteration):
        return {}


FORMAT = ListFormat(
    "huggingface",
    "Hugging Face's metadata.jsonl",
    (".jsonl", ".csv"),
    r'(?s)^(?=.*"(file_name|image_file_name|image)"\s*:\s*").*"(bbox(es)?|box(es)?)"\s*:'
    r"|^[^{\n]*\bfile_name\b[^{\n]*\bobjects\b",
    _load,
)
