"""Reading ground truth kept as `name left top width height` or `name left top right bottom`, in pixels."""

import numpy as np

from ada_gui.core.boxes import from_xywh
from ada_gui.formats.files.contents import BadFile, read_text
from ada_gui.formats.files.paths import file_stem, folder_split
from ada_gui.formats.files.text_rows import is_blank, parse_row, pixel_layout
from ada_gui.formats.reading.assemble import Conventions
from ada_gui.formats.reading.draft import Draft, Entry

CONVENTIONS = Conventions("text", file_per_image=True)


def read(draft: Draft, files: list[str]) -> None:
    draft.read_each(files, _read_file)
    rows = draft.take_rows()
    layout = pixel_layout(rows["corners"], None) if len(rows) else "xyxy"
    if layout is None:
        cause = "has too few boxes to tell whether they end in a size or in a corner. Use VOC, COCO or YOLO."
        raise BadFile(draft.source, cause)
    if layout == "xywh":
        with np.errstate(invalid="ignore"):
            rows["corners"] = from_xywh(rows["corners"])
    draft.blocks.append(rows)


def _read_file(draft: Draft, file: str) -> None:
    rows = [
        (place, *parse_row(line.rstrip().removesuffix(" difficult")), line.rstrip().endswith(" difficult"))
        for place, line in enumerate(read_text(file).splitlines())
        if not is_blank(line)
    ]
    if rows and not any(len(values) == 4 for _, _, values, _ in rows):
        raise BadFile(
            file, "has no line of a class and four numbers. Export the labels as COCO, VOC or YOLO."
        )
    entry = draft.add_entry(Entry(file_stem(file), file, split=folder_split(file, draft.root)))
    for place, name, values, difficult in rows:
        if len(values) == 4:
            draft.add_box(entry, draft.label(name), values, place, difficult=difficult)
        else:
            draft.log.add(file, "Skipped line {}: it is not a class and four numbers.", place + 1)
