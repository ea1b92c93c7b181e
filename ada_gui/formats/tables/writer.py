"""Writing CSV: TensorFlow's columns, RetinaNet's or Open Images', or those of the table that was read."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ada_gui.core.boxes import to_xywh
from ada_gui.core.spreadsheet import as_text_cell, from_text_cell
from ada_gui.formats.files.paths import picture_stem
from ada_gui.formats.tables.layout import (
    RETINANET,
    Layout,
    find_layout,
    read_table,
)
from ada_gui.formats.tables.numbers import Numbers, coordinate_roles
from ada_gui.formats.writing.plan import Export, tidy
from ada_gui.formats.writing.sheets import Sheet, place_pictures, plan_sheets

_HEADERS = {
    "csv": "filename,width,height,class,xmin,ymin,xmax,ymax",
    "openimages": "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,"
    "IsOccluded,IsTruncated,IsGroupOf,IsDepiction,IsInside",
}


def write(export: Export, format: str) -> None:
    # RetinaNet's paths start at the table.
    names = place_pictures(export, prefix="images/" if format == "retinanet" else "")
    if format == "openimages":
        names = {image: picture_stem(name) for image, name in names.items()}
    for sheet in plan_sheets(export, lambda split: f"{split}{'_' if split else ''}labels.csv"):
        table = _Table(export, sheet, format, names)
        export.write(sheet.name, _encode(table.rows(), table.layout.delimiter))
    if export.folder and (
        format == "retinanet" or (export.source and export.source.settings["lists_classes"])
    ):
        pairs = ([as_text_cell(name), str(index)] for index, name in enumerate(export.dataset.classes))
        export.write("classes.csv", _encode(pairs, ","))
    if export.folder and export.source and (codes := export.source.settings["class_codes"]):
        export.write("class-descriptions.csv", _encode(codes.items(), ","))


def _encode(rows: Iterable[Iterable[str]], delimiter: str) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode()


def _new_layout(export: Export, format: str) -> Layout:
    if format == "retinanet":
        return Layout(format, ",", 0, [], {role: column for column, role in enumerate(RETINANET)})
    rows = export.dataset.annotations
    flags = (("difficult", rows.difficult), ("iscrowd", rows.crowd)) if format == "csv" else ()
    layout = find_layout(",".join([_HEADERS[format], *(name for name, values in flags if values.any())]))
    assert layout is not None
    return layout


class _Table:
    def __init__(self, export: Export, sheet: Sheet, format: str, names: dict[int, str]) -> None:
        self.export, self.sheet = export, sheet
        settings = export.source.settings if export.source else {}
        if sheet.source:
            layout, rows = read_table(sheet.source)
            self.source_rows = list(rows)
        else:
            layout = _new_layout(export, format)
            self.source_rows = [layout.header] if layout.header else []
        header = layout.header + [name for name in export.extra if name not in layout.header]
        self.layout = replace(layout, header=header) if layout.header else layout
        numbers = settings["numbers"][sheet.source] if sheet.source else Numbers(format == "openimages")
        self.relative, self.decimal_mark = numbers.relative, "," if numbers.decimal_marks == {","} else "."
        self.codes = {name: code for code, name in settings.get("class_codes", {}).items()}
        self.spelt = {image: entry.spelt for image in sheet.kept.values() if (entry := export.entry(image))}
        self.names = {image: export.dataset.images[image].name for image in sheet.added} | self.spelt | names

    def rows(self) -> list[list[str]]:
        export, layout, sheet = self.export, self.layout, self.sheet
        top = self.source_rows[: layout.first_row]
        if layout.header:
            top[-1] = layout.header
        dropped = {entry.spelt for entry in sheet.dropped}
        renamed = {name: self.names[image] for image, name in self.spelt.items() if self.names[image] != name}
        items = []
        for place, row in enumerate(self.source_rows[layout.first_row :], layout.first_row):
            name = from_text_cell(layout.cell(row, "image"))
            if name not in dropped:
                items.append(
                    (
                        place,
                        self._with(row, {"image": as_text_cell(renamed[name])}) if name in renamed else row,
                    )
                )
        images = export.dataset.annotations.image
        own = np.flatnonzero(np.isin(images, list(sheet.kept.values()))).tolist()
        foreign = np.flatnonzero(np.isin(images, sheet.added)).tolist()
        body = export.merge(items, sheet.read, own, self._revise, foreign)
        mentioned = {from_text_cell(layout.cell(row, "image")) for row in body}
        empty = [
            image for image in (*sheet.kept.values(), *sheet.added) if self.names[image] not in mentioned
        ]
        return top + [self._as_text(row) for row in body] + [self._new_row(image) for image in empty]

    def _as_text(self, row: list[str]) -> list[str]:
        """A name that a spreadsheet would run is made harmless even where the source had it so."""
        cells = {role: self.layout.cell(row, role) for role in ("image", "class")}
        safe = {role: as_text_cell(cell) for role, cell in cells.items() if not cell.startswith("'")}
        return self._with(row, {role: cell for role, cell in safe.items() if cell != cells[role]})

    def _with(self, row: list[str], cells: dict[str, str]) -> list[str]:
        columns = self.layout.columns
        if not cells:
            return row
        revised = row + [""] * (max(len(self.layout.header), max(columns.values()) + 1) - len(row))
        for role in cells.keys() & columns.keys():
            revised[columns[role]] = cells[role]
        return revised

    def _new_row(self, index: int) -> list[str]:
        image = self.export.dataset.images[index]
        return self._with(
            [],
            {
                "image": as_text_cell(self.names[index]),
                "width": str(image.width),
                "height": str(image.height),
            },
        )

    def _revise(self, source: list[str] | None, row: int) -> list[str]:
        export, layout, rows = self.export, self.layout, self.export.dataset.annotations
        cells, new = {}, source is None
        if new or export.relabelled[row]:
            cells["class"] = as_text_cell(self.codes.get(export.class_name(row), export.class_name(row)))
            export.note(
                "Boxes whose class is lost, as the table has no column for it: {:,}.",
                "class" not in layout.columns,
            )
        if new or export.moved[row]:
            roles = coordinate_roles(layout)
            box = rows.boxes[row] / (
                np.tile(export.dataset.image_sizes[rows.image[row]], 2) if self.relative else 1
            )
            for role, value in zip(roles, box if "xmax" in roles else to_xywh(box), strict=True):
                cells[role] = self._spell(value)
        if new or export.reflagged[row]:
            cells |= {"difficult": str(int(rows.difficult[row])), "crowd": str(int(rows.crowd[row]))}
        revised = self._with(self._new_row(rows.image[row]) if source is None else source, cells | {"": ""})
        for name, values in export.extra.items() if layout.header else ():
            revised[layout.header.index(name)] = self._spell(values[row])
        return revised

    def _spell(self, value: float) -> str:
        text = str(tidy(value, 9 if self.relative else 6))
        # A fourth decimal keeps 1,234 from looking like a thousand where commas or semicolons suggest that.
        doubtful = re.fullmatch(r"\d+\.\d{3}", text) and (self.decimal_mark, self.layout.delimiter) != (
            ".",
            ",",
        )
        return (f"{text}0" if doubtful else text).replace(".", self.decimal_mark)
