"""Detections kept as a text file per image. Tools disagree on the columns, so the numbers must show which."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ada_gui.core.arrays import Boxes, Indices, Matrix, Vector
from ada_gui.core.boxes import from_xywh
from ada_gui.core.dataset import Dataset, Problem
from ada_gui.core.errors import AdaError
from ada_gui.formats.files.contents import BadFile, read_text
from ada_gui.formats.files.paths import walk
from ada_gui.formats.files.text_rows import (
    LARGEST_SHARE,
    class_index,
    from_centres,
    is_blank,
    parse_row,
    pixel_layout,
)
from ada_gui.formats.yolo.layout import is_name_file, read_names

LAYOUTS = ("yolo-score", "score-yolo", "xywh-score", "score-xywh", "xyxy-score", "score-xyxy")
"""The order of the columns after the class. "yolo" is a centre and a size, as shares of the picture."""


@dataclass
class TextRows:
    images: list[str] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    values: list[list[float]] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def read_rows(source: str, files: list[str]) -> TextRows:
    rows, unscored = TextRows(), 0
    for file in (file for file in files if not is_name_file(file)):
        name = os.path.splitext(os.path.basename(file) if file == source else os.path.relpath(file, source))[
            0
        ]
        try:
            parsed = [parse_row(line) for line in read_text(file).splitlines() if not is_blank(line)]
        except BadFile as error:
            rows.problems.append(Problem(file, f"Skipped: it {error.cause}"))
            continue
        for word, values in parsed:
            unscored += len(values) == 4
            rows.images.append(name)
            rows.classes.append(word)
            rows.values.append(values if len(values) == 5 else [np.nan] * 5)
    if unscored and unscored == len(rows.values):
        raise AdaError(
            f"{source}: its boxes have no confidence. With Ultralytics, predict with save_conf=True."
        )
    return rows


def class_keys(
    source: str, rows: TextRows, dataset: Dataset, find_name: Callable[[str], int]
) -> tuple[list[Any], Callable[[Any], int]]:
    """Each row's class and how to find it. An index counts in a nearby names file, else in the dataset."""
    indices = {word: class_index(word) for word in set(rows.classes)}
    if all(index is None for index in indices.values()):
        return rows.classes, find_name
    folder = os.path.abspath(source if os.path.isdir(source) else os.path.dirname(source))
    for _ in range(3):
        for file in filter(is_name_file, walk(folder, deep=False)):
            names = read_names(file)
            if any(find_name(name) >= 0 for name in names.values()):
                if tuple(names.values()) != dataset.classes:
                    rows.problems.append(
                        Problem(file, "The detections' class numbers are read by these names.")
                    )
                keys = {
                    word: word if index is None else names.get(index, word) for word, index in indices.items()
                }
                return [keys[word] for word in rows.classes], find_name
        folder = os.path.dirname(folder)
    ids: Any = dataset.class_ids if dataset.format == "yolo" else range(1, len(dataset.classes) + 1)
    labels: dict[int | None, int] = {key - 1: label for label, key in enumerate(ids)}
    return (
        rows.classes,
        lambda word: find_name(word) if indices[word] is None else labels.get(indices[word], -1),
    )


def boxes_and_scores(
    source: str, rows: TextRows, dataset: Dataset, images: Indices, layout: str | None
) -> tuple[Boxes, Vector]:
    values = np.array(rows.values, float).reshape(-1, 5)
    values[~np.isfinite(values).all(axis=1)] = np.nan
    frames = np.append(dataset.image_sizes, [[np.nan, np.nan]], axis=0)[images]
    guessed = dataset.provenance is not None and dataset.provenance.sizes_guessed
    sound = ~np.isnan(values[:, 0])
    if layout is None:
        named = (known for known in LAYOUTS if os.path.normpath(source).endswith(known))
        layout = next(named, None) or _find_layout(source, values[sound], None if guessed else frames[sound])
    elif layout not in LAYOUTS:
        raise AdaError(f"{source}: {layout!r} is no layout of detections. Use one of {', '.join(LAYOUTS)}.")
    scores, numbers = (
        (values[:, 0], values[:, 1:]) if layout.startswith("score") else (values[:, 4], values[:, :4])
    )
    if "yolo" not in layout:
        return from_xywh(numbers) if "xywh" in layout else numbers, scores
    if guessed and sound.any():
        raise AdaError(f"{source}: its boxes need the pictures' sizes. Name the picture folder (--images).")
    return from_centres(numbers) * np.tile(frames, 2), scores


def _find_layout(source: str, values: Matrix, frames: Matrix | None) -> str:
    shares = [bool((np.abs(column) <= LARGEST_SHARE).all()) for column in values.T]
    if all(shares):
        # Read the wrong way, boxes spill over the picture's edge. Ultralytics' order wins a tie.
        last, first = (np.abs(from_centres(part) - 0.5) > 0.52 for part in (values[:, :4], values[:, 1:]))
        return "score-yolo" if 2 * first.sum() < last.sum() else "yolo-score"
    if shares[0] != shares[4] and (
        box := pixel_layout(values[:, 1:] if shares[0] else values[:, :4], frames)
    ):
        return f"score-{box}" if shares[0] else f"{box}-score"
    raise AdaError(
        f"{source}: its columns can be read in more than one way. Use COCO results, or give the folder a "
        f"name that ends in its layout: {', '.join(LAYOUTS)}."
    )
