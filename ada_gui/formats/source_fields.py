"""What a dataset's files say about each annotation beyond its class and its box."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from ada_gui.core.arrays import Mask, Vector
from ada_gui.core.boxes import area
from ada_gui.core.dataset import Dataset
from ada_gui.core.detections import Detections
from ada_gui.core.errors import AdaError
from ada_gui.formats.coco import reader as coco
from ada_gui.formats.cvat import reader as cvat
from ada_gui.formats.labelme import reader as labelme
from ada_gui.formats.reading.assemble import Provenance
from ada_gui.formats.reading.draft import stamp_of
from ada_gui.formats.tables import reader as tables
from ada_gui.formats.text import reader as text
from ada_gui.formats.text.layouts import ROW_FORMATS
from ada_gui.formats.voc import reader as voc
from ada_gui.formats.yolo import reader as yolo

_FIELDS = {
    "coco": coco.fields,
    "voc": voc.fields,
    "yolo": yolo.fields,
    "cvat": cvat.fields,
    "labelme": labelme.fields,
    **dict.fromkeys(tables.FORMATS, tables.fields),
    **dict.fromkeys(ROW_FORMATS, text.fields),
}
_DEFAULTS: tuple[object, ...] = (None, "", "0", "Unspecified", "manual", "false", 0, [], {})


def unchanged(provenance: Provenance, file: str) -> str:
    """The file, once it is known to be as it was read. Places in a file that has changed mean nothing."""
    if stamp_of(file) == provenance.stamps[file]:
        return file
    raise AdaError(f"{file}: has changed or gone since it was read. Open the dataset again.")


def _records(dataset: Dataset) -> Iterator[tuple[int, dict[str, object]]]:
    """Each row that came from the source, with its other fields. They are read now, to keep opening light."""
    source: Provenance | None = dataset.provenance
    if source is None or source.format not in _FIELDS:
        return
    rows = np.flatnonzero(dataset.annotations.origin >= 0)
    origins = dataset.annotations.origin[rows]
    wanted: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    images, places = source.annotations.image[origins].tolist(), source.places[origins].tolist()
    for row, image, place in zip(rows.tolist(), images, places, strict=True):
        wanted[source.entries[image].file][place].append(row)
    for file, rows_at in wanted.items():
        for place, record in enumerate(_FIELDS[source.format](unchanged(source, file))):
            yield from ((row, record) for row in rows_at.get(place, ()))


def annotation_field(dataset: Dataset, name: str) -> list[str | None]:
    """Each annotation's value, as text, of a field such as `rater_id`; None where it has none."""
    values: list[str | None] = [None] * len(dataset.annotations)
    for row, record in _records(dataset):
        if isinstance(value := record.get(name), str | int | float) and value != "":
            values[row] = str(value)
    return values


def annotation_fields(dataset: Dataset) -> list[str]:
    """The names that `annotation_field` knows for this dataset."""
    plain = str | int | float
    return sorted(
        {key for _, record in _records(dataset) for key in record if isinstance(record[key], plain)}
    )


def informative_fields(dataset: Dataset) -> Counter[str]:
    """How many annotations hold more than a default in each field."""
    return Counter(key for _, record in _records(dataset) for key in record if record[key] not in _DEFAULTS)


def stated_areas(dataset: Dataset) -> Vector:
    """Each annotation's area as its source states it (in COCO, the mask's), or else its box's."""
    annotations, source = dataset.annotations, dataset.provenance
    areas = area(annotations.boxes)
    if source is not None:
        rows = np.flatnonzero(annotations.origin >= 0)
        origins = annotations.origin[rows]
        unmoved = (annotations.boxes[rows] == source.annotations.boxes[origins]).all(axis=1)
        stated = unmoved & np.isfinite(source.areas[origins])
        areas[rows[stated]] = source.areas[origins[stated]]
    return areas


def unverifiable(dataset: Dataset, detections: Detections) -> Mask:
    """The detections that the labels cannot call wrong, where they cover only some classes on each image.

    LVIS lists the classes that an image is known to lack, and those of which not every object has a box.
    """
    source: Provenance | None = dataset.provenance
    pairs = zip(source.images, source.entries, strict=True) if source else ()
    checked = {image.id: entry.checked for image, entry in pairs if entry.checked}
    if source is None or not checked:
        return np.zeros(len(detections), bool)
    # A class that is renamed keeps its id.
    now = {key: label for label, key in enumerate(dataset.class_ids)}
    labels = {
        name: now[key] for name, key in zip(source.classes, source.class_ids, strict=True) if key in now
    }
    classes, closed = len(dataset.classes), np.ones(len(dataset.images), bool)
    absent, partly = [], []
    for index, image in enumerate(dataset.images):
        if lists := checked.get(image.id):
            closed[index] = lists.absent is None
            absent += [index * classes + labels[name] for name in lists.absent or () if name in labels]
            partly += [index * classes + labels[name] for name in lists.partly if name in labels]
    cells = detections.image * classes + detections.label
    present = dataset.annotations.image * classes + dataset.annotations.label
    verified = closed[detections.image] | np.isin(cells, present) | np.isin(cells, absent)
    return ~verified | np.isin(cells, partly)


def lacks_label_file(dataset: Dataset) -> Mask:
    """Per image: it has no label file and no box, where others have files."""
    source = dataset.provenance
    pairs = zip(source.images, source.entries, strict=True) if source else ()
    lacking = {image.id for image, entry in pairs if not entry.file}
    if not lacking or len(lacking) == len(source.images):
        return np.zeros(len(dataset.images), bool)
    bare = np.bincount(dataset.annotations.image, minlength=len(dataset.images)) == 0
    return bare & [image.id in lacking for image in dataset.images]


def stated_splits(dataset: Dataset) -> list[str]:
    """Per image, what a COCO file's `split` field says of it, if anything.

    COCO has no such field, and a file that was cut from a larger one keeps it, so it makes no split.
    """
    source = dataset.provenance
    if dataset.splits or source is None or source.format != "coco":
        return [""] * len(dataset.images)
    files = {entry.file for entry in source.entries if entry.file}
    said = {file: coco.image_splits(unchanged(source, file)) for file in files}
    pairs = zip(source.images, source.entries, strict=True)
    of_id = {image.id: said[entry.file][entry.place] for image, entry in pairs if entry.file}
    return [of_id.get(image.id, "") for image in dataset.images]
