"""What the usual trainers would drop from a dataset as it stands, mostly without a word."""

import os
from collections import Counter
from collections.abc import Iterator

from ada_gui.core.dataset import Dataset, Problem
from ada_gui.core.progress import Progress, track
from ada_gui.formats.coco.annotations import Keys
from ada_gui.formats.files.large_json import Document
from ada_gui.formats.reading.problems import ProblemLog
from ada_gui.formats.writing.pictures import survey
from ada_gui.formats.yolo import ultralytics
from ada_gui.formats.yolo.config import declared_keypoints, declared_names, yaml_file


def foresee_drops(dataset: Dataset, progress: Progress) -> tuple[Problem, ...]:
    """An export of the dataset has none of these problems, but for pictures that are too small."""
    judge, log = {"yolo": _ultralytics, "coco": _pycocotools}.get(dataset.format), ProblemLog()
    for file, template, *values in judge(dataset, progress) if judge else ():
        log.add(file, template, *values)
    return log.problems()


def _ultralytics(dataset: Dataset, progress: Progress) -> Iterator[tuple[str, ...]]:
    source = dataset.provenance
    config, keypoints = yaml_file(source.settings), declared_keypoints(source.settings)
    names = declared_names(config) if config else {}
    if list(names) != list(range(len(names))):
        yield config, "Ultralytics would refuse the whole dataset: its class indices have a gap."
    classes = max(names) + 1 if names else ultralytics.ANY_CLASS
    files = {image.id: entry.file for image, entry in zip(source.images, source.entries, strict=True)}
    pictures = list(zip(dataset.images, survey(dataset, progress), strict=True))
    for image, found in track(pictures, "Checking labels", progress):
        file, expected = files[image.id], ultralytics.label_file(image.path)
        if fault := ultralytics.picture_fault(image.path, found):
            yield image.path, "Ultralytics would drop this picture: {}.", fault
        elif file and (fault := ultralytics.file_fault(file, classes, keypoints)):
            yield file, "Ultralytics would drop the picture {}: {}.", os.path.basename(image.path), fault
        elif config and file and os.path.getsize(file) and not os.path.isfile(expected):
            yield file, "Ultralytics would train without these boxes, as it looks for them in {}.", expected


def _pycocotools(dataset: Dataset, progress: Progress) -> Iterator[tuple[str, ...]]:
    for file in dataset.provenance.stamps:
        items = Document(file, progress).items("annotations", Keys)
        ids = Counter(str(item.id) for item in items if item and item.id is not None)
        if lost := ids.total() - len(ids):
            yield file, "pycocotools would lose boxes that repeat another's id: {}.", f"{lost:,}"
