"""Detections kept as a text file per image. Tools disagree on the columns, so the numbers must show which."""

import os
from collections import Counter

import numpy as np

from ada_gui.core.arrays import Matrix
from ada_gui.core.dataset import Problem
from ada_gui.core.errors import AdaError
from ada_gui.formats.detections.found import Column, Found, Named, Stem
from ada_gui.formats.files.contents import BadFile, read_text
from ada_gui.formats.files.text_rows import LARGEST_SHARE, class_index, numbered_lines, parse_row
from ada_gui.formats.reading.box_layouts import to_corners
from ada_gui.formats.yolo.lines import are_tracked, box_of

LAYOUTS = ("yolo-score", "score-yolo", "xywh-score", "score-xywh", "xyxy-score", "score-xyxy")
"""The order of the columns after the class. "yolo" is a centre and a size, as shares of the picture."""


def ambiguous(source: str) -> AdaError:
    return AdaError(
        f"{source}: its columns can be read in more than one way. Use COCO results, or give the folder a "
        f"name that ends in its layout: {', '.join(LAYOUTS)}."
    )


def read_rows(source: str, files: list[str], layout: str | None) -> Found:
    if layout is not None and layout not in LAYOUTS:
        raise AdaError(f"{source}: {layout!r} is no layout of detections. Use one of {', '.join(LAYOUTS)}.")
    names, words, rows, problems = [], [], [], []
    for file in files:
        name = os.path.splitext(os.path.basename(file) if file == source else os.path.relpath(file, source))[
            0
        ]
        try:
            parsed = [parse_row(line) for _, line in numbered_lines(read_text(file))]
        except BadFile as error:
            problems.append(Problem(file, f"Skipped: it {error.cause}"))
            continue
        names += [Stem(name)] * len(parsed)
        words += [word for word, _ in parsed]
        rows += [values for _, values in parsed]
    images, spelt = Column.of(names), Column.of(words)
    keys = [Named(word) if (index := class_index(word)) is None else index for word in spelt.keys]
    layout = layout or next((known for known in LAYOUTS if os.path.normpath(source).endswith(known)), None)
    if layout in (None, "yolo-score") and _end_in_tracks(rows, images):
        rows = [values[:-1] if len(values) > 4 else values for values in rows]
        if all(len(values) == 4 for values in rows):
            message = "Its rows end in a track's number and have no confidence, so all count as equally sure."
            problems.append(Problem(source, f"{message} For a true mAP, track with save_conf=True."))
            rows, layout = [[*values, 1.0] for values in rows], "yolo-score"
    table = _five_columns(source, rows)
    order = layout or _find_order(source, table[~np.isnan(table[:, 0])])
    scores, values = (table[:, 0], table[:, 1:]) if order.startswith("score") else (table[:, 4], table[:, :4])
    kind = {"yolo": "centre", "pixels": None}.get(box := order.replace("score", "").strip("-"), box)
    classes = Column(keys, spelt.codes)
    return Found(
        images, classes, values, scores, kind, None, kind == "centre", by_id=False, problems=problems
    )


def _end_in_tracks(rows: list[list[float]], images: Column) -> bool:
    """A confidence in per cent is a whole number too, but tracks start at 1 and never repeat in a picture."""
    if (
        not rows
        or max(max(values[:4], default=0) for values in rows) > LARGEST_SHARE
        or not are_tracked(rows, 0)
    ):
        return False
    if any(len(values) > 5 for values in rows):
        return True
    tracks = [
        (image, values[4]) for image, values in zip(images.codes.tolist(), rows, strict=True) if values[4:]
    ]
    numbers = [track for _, track in tracks]
    return len(set(tracks)) == len(tracks) and (min(numbers) < 10 or max(numbers) > 100)


def _five_columns(source: str, rows: list[list[float]]) -> Matrix:
    """(n, 5), NaN for a broken row. An outline or a pose with its confidence becomes `yolo-score`."""
    lengths = Counter(map(len, rows))
    usual = lengths.most_common(1)[0][0] if rows else 5
    posed = len(lengths) == 1 and usual >= 11 and all(map(_holds_its_points, rows[:50]))
    if set(lengths) == {4} or (usual >= 6 and not posed and not any(length % 2 for length in lengths)):
        raise AdaError(
            f"{source}: its boxes have no confidence. With Ultralytics, predict with save_conf=True."
        )
    scored = [[*values[:4], values[-1]] if posed else _around_outline(values) for values in rows]
    table = np.array(scored, float).reshape(-1, 5)
    table[~np.isfinite(table).all(axis=1)] = np.nan
    return table


def _around_outline(values: list[float]) -> list[float]:
    if len(values) == 5:
        return values
    if len(values) < 7 or len(values) % 2 == 0 or max(values[:-1]) > LARGEST_SHARE:
        return [np.nan] * 5
    x1, y1, x2, y2 = box_of(values, "polygon")
    return [(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1, values[-1]]


def _holds_its_points(values: list[float]) -> bool:
    """Whether a row is a box, keypoints with a confidence each that mostly lie in it, and a confidence."""
    if len(values) % 3 != 2:
        return False
    x1, y1, x2, y2 = box_of(values, "box")
    points = [(x, y) for x, y in zip(values[4:-1:3], values[5:-1:3], strict=True) if x or y]
    inside = sum(x1 - 0.05 <= x <= x2 + 0.05 and y1 - 0.05 <= y <= y2 + 0.05 for x, y in points)
    return 2 * inside >= len(points) and x1 >= -0.02 and y1 >= -0.02 and x2 <= 1.02 and y2 <= 1.02


def _find_order(source: str, values: Matrix) -> str:
    shares = [bool((np.abs(column) <= LARGEST_SHARE).all()) for column in values.T]
    if all(shares):
        # Read the wrong way, boxes spill over the picture's edge. Ultralytics' order wins a tie.
        last, first = (
            np.abs(to_corners(part, "centre") - 0.5) > 0.52 for part in (values[:, :4], values[:, 1:])
        )
        return "score-yolo" if 2 * first.sum() < last.sum() else "yolo-score"
    if all(shares[1:4]):  # with a confidence in per cent
        return "yolo-score" if shares[0] else "score-yolo"
    if shares[0] == shares[4]:
        raise ambiguous(source)
    return "score-pixels" if shares[0] else "pixels-score"
