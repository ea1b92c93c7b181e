"""The lines of YOLO's label files after the edits: boxes, polygons, rotated rectangles and keypoints."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, partial

import numpy as np

from ada_gui.core.arrays import Boxes, Matrix
from ada_gui.core.boxes import sizes
from ada_gui.formats.files.text_rows import class_index, is_blank, parse_row, split_row
from ada_gui.formats.writing import outlines
from ada_gui.formats.writing.plan import Export
from ada_gui.formats.writing.text_file import TextFile
from ada_gui.formats.yolo.config import declared_keypoints
from ada_gui.formats.yolo.lines import shape_of
from ada_gui.formats.yolo.ultralytics import ANY_CLASS, MARGIN, is_polygon, row_fault

_SURVEYED_FILES = 1000
_ABSENT = {2: ["-0.001", "-0.001"], 3: ["0", "0", "0"]}
"""With no third number, Ultralytics takes a negative one for absence, but refuses any under -0.01."""
_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")


class Rows:
    def __init__(self, export: Export) -> None:
        self._export = export
        self._declared = export.source.settings["keypoints"] if export.source else 0

    @cached_property
    def _habits(self) -> Counter[tuple[str, int]]:
        """How many of the source's rows have each shape and length, in a sample of its files."""
        entries = self._export.source.entries if self._export.source else ()
        files = [entry.file for entry in entries if entry.file]
        lines = (
            line for file in files[:: len(files) // _SURVEYED_FILES + 1] for line in self._read(file).lines
        )
        rows = (parse_row(line)[1] for line in lines if not is_blank(line))
        return Counter((shape_of(values, self._declared), len(values)) for values in rows if len(values) >= 4)

    def _mostly(self, wanted: str) -> bool:
        return 2 * sum(n for (shape, _), n in self._habits.items() if shape == wanted) > self._habits.total()

    @cached_property
    def _mostly_polygons(self) -> bool:
        return self._mostly("polygon")

    @cached_property
    def keypoints(self) -> tuple[int, int]:
        """Ultralytics' `kpt_shape`: how many each row has, and the numbers in each."""
        if self._declared:
            assert self._export.source is not None
            return declared_keypoints(self._export.source.settings)
        lengths = [length for shape, length in self._habits if shape == "keypoints"]
        return ((max(lengths) - 4) // 3, 3) if self._mostly("keypoints") else (0, 0)

    def _read(self, file: str) -> TextFile:
        return TextFile.read(self._export.source_file(file))

    def revised(self, image: int, indices: Sequence[int]) -> bytes:
        """An image's label file. `indices` has the number to write for each class."""
        export, entry = self._export, self._export.entry(image)
        text = self._read(entry.file) if entry else TextFile()
        read = export.places_of(image)
        rows = export.dataset.rows_of(image).tolist()
        if export.repairs and export.untouched(image) and self._is_ready(text.lines, rows, indices):
            return text.text.encode()
        shapes = {place: shape_of(parse_row(text.lines[place])[1], self._declared) for place in read}
        # One file must not mix polygons with boxes, and to train on masks no file may have boxes.
        polygons = "polygon" in shapes.values() or (self._mostly_polygons and (export.repairs or not read))
        polygons = polygons and not self.keypoints[0]
        items = list(enumerate(text.lines))
        if export.repairs:
            skipped = [place for place, line in items if place not in read and line.strip()]
            export.note(
                "Comments and unreadable lines left out, as Ultralytics refuses them: {:,}.", len(skipped)
            )
            items, text = [item for item in items if item[0] not in skipped], text.plain()
        revise = partial(self._revise, indices, polygons, text.lines[min(read)] if read else "")
        return text.encode(export.merge(items, read, rows, revise, faulty=read))

    def _is_ready(self, lines: list[str], rows: list[int], indices: Sequence[int]) -> bool:
        """Whether an unedited file can go out as it is, which most can. It is spared the tolerant parser."""
        labels, lines = self._export.dataset.annotations.label[rows].tolist(), list(filter(str.strip, lines))
        return len(lines) == len(labels) and all(
            line.startswith(f"{indices[label]} ") and self._is_sound(line, self._mostly_polygons)
            for line, label in zip(lines, labels, strict=True)
        )

    def _is_sound(self, line: str, polygons: bool) -> bool:
        return (
            not row_fault(line, ANY_CLASS, self.keypoints) and is_polygon(line, self.keypoints[0]) == polygons
        )

    def _revise(
        self, indices: Sequence[int], polygons: bool, example: str, line: str | None, row: int
    ) -> str:
        export = self._export
        index = indices[export.dataset.annotations.label[row]]
        if line is not None:
            word = parse_row(line)[0]
            by_name = class_index(word) is None and export.in_place and not export.relabelled[row]
            if class_index(word) != index and not by_name:
                line = re.sub(r"[\s,;]+".join(map(re.escape, word.split())), str(index), line, count=1)
            if not export.moved[row]:
                if export.in_place or self._is_sound(line, polygons):
                    return line
                export.note("Rows rewritten, as Ultralytics would drop their pictures: {:,}.")
        words = [str(index), *self._geometry(line, row, polygons, _digits(line or example))]
        separator = _SEPARATOR.search((line or example).strip()) if export.in_place else None
        return (separator[0] if separator else " ").join(words)

    def _geometry(self, line: str | None, row: int, polygons: bool, digits: int | None) -> list[str]:
        export, rows = self._export, self._export.dataset.annotations
        values = parse_row(line)[1] if line else []
        words = [word.replace(",", ".") for word in split_row(line)[-len(values) :]] if line else []
        shape = shape_of(values, self._declared) if line else "box"
        frame, box = export.dataset.image_sizes[rows.image[row]], export.dataset.framed_boxes[row]
        export.note("Boxes cut to their pictures' edges: {:,}.", np.abs(box - rows.boxes[row]).max() > 0.01)
        if polygons and (shape == "polygon" or export.repairs or line is None):
            end = len(values) // 2 * 2 if shape == "polygon" else 0
            outline = self._outline(np.reshape(values[:end], (-1, 2)) * frame, box, export.moved[row])
            return _spell((outline / frame).clip(0, 1).ravel(), digits) + (
                words[end:] if export.in_place else []
            )
        spelt = _spell([*((box[:2] + box[2:]) / 2 / frame), *(sizes(box) / frame)], digits)
        count, size = self.keypoints
        used = 4 + count * size if shape == "keypoints" and len(values) >= 4 + count * size else 4
        if count and used == 4:
            export.note(outlines.NO_KEYPOINTS)
            spelt += _ABSENT[size] * count
        elif count:
            spelt += self._keypoints(words[4:used], box / np.tile(frame, 2), row)
        return spelt + (words[used:] if export.in_place and shape != "polygon" else [])

    def _outline(self, points: Matrix, box: Boxes, moved: bool) -> Matrix:
        if not outlines.can_stretch(points):
            if not all(length == 8 for shape, length in self._habits if shape == "polygon"):
                self._export.note(outlines.BOX_AS_MASK)
            return outlines.corners(box)
        if outlines.is_rectangle(points):
            fitted = outlines.fit_rectangle(points, box)
            turned = moved and not np.allclose(fitted, outlines.stretch(points, box))
            self._export.note(
                "Rotated boxes that turn a little or change shape to fill their new boxes: {:,}.", turned
            )
            return fitted
        self._export.note(outlines.STRETCHED, moved)
        return outlines.stretch(points, box) if moved else points

    def _keypoints(self, words: list[str], box: Boxes, row: int) -> list[str]:
        """They mark places in the picture, so they stay. One that its box has left is no longer the box's."""
        size = self.keypoints[1]
        values = np.array(words, float).reshape(-1, size)
        marked = values[:, 2] > 0 if size == 3 else (values >= 0).all(axis=1)
        in_picture = outlines.inside(
            values[:, :2], np.array([0, 0, 1, 1]) + MARGIN * np.array([-0.9, -0.9, 0.9, 0.9])
        )
        lost = ~in_picture | (marked & self._export.moved[row] & ~outlines.inside(values[:, :2], box))
        self._export.note(outlines.KEYPOINTS_LOST, (lost & marked).sum())
        return [
            word
            for n, gone in enumerate(lost)
            for word in (_ABSENT[size] if gone else words[n * size :][:size])
        ]


def _digits(line: str) -> int | None:
    """How many decimals a line gives its numbers, if that is fixed and enough."""
    counts = {len(word.partition(".")[2]) for word in split_row(line)[1:5]}
    return counts.pop() if len(counts) == 1 and min(counts) >= 6 else None


def _spell(values: Iterable[float], digits: int | None) -> list[str]:
    return [f"{value:.{digits}f}" if digits else f"{value:.8f}".rstrip("0").rstrip(".") for value in values]
