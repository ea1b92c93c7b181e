"""Writing CSV: TensorFlow's columns, RetinaNet's or Open Images', or those of the table that was read."""

import os
import re
from dataclasses import replace
from functools import cached_property

import numpy as np

from ada_gui.core.boxes import to_xywh
from ada_gui.core.spreadsheet import as_text_cell, from_text_cell
from ada_gui.formats.files.paths import listing, picture_stem
from ada_gui.formats.tables.layout import (
    RETINANET,
    Layout,
    find_layout,
    read_table,
)
from ada_gui.formats.tables.numbers import Numbers, coordinate_roles
from ada_gui.formats.writing.plan import Export, tidy
from ada_gui.formats.writing.sheets import Sheet, place_pictures, plan_sheets
from ada_gui.formats.writing.table_text import Row, TableText
from ada_gui.formats.writing.text_file import TextFile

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
        export.write(sheet.name, table.text.encode_rows(table.rows()))
    if export.mode != "file":
        _write_classes(export, format)


def _write_classes(export: Export, format: str) -> None:
    """RetinaNet's `name,index`, and Open Images' `code,name`."""
    settings, classes = export.source.settings if export.source else {}, export.dataset.classes
    folders = (
        {export.root, *map(os.path.dirname, export.source.stamps)} if export.source and export.root else ()
    )
    beside = {item.name.lower(): item.path for folder in sorted(folders) for item in listing(folder)}
    if (file := beside.get("classes.csv")) and settings["lists_classes"]:
        text = TableText(TextFile.read(file), ",")
        listed = [
            (export.source_label(from_text_cell(row[0])) if len(row) == 2 else None, row) for row in text.rows
        ]

        def revise(row: Row | None, label: int) -> Row:
            return Row([as_text_cell(classes[label]), str(label)], row.spelt if row else "")

        rows = (
            export.merge_classes(listed, revise, range(len(classes))) if export.classes_changed else text.rows
        )
        export.write(export.name_of(file), text.encode_rows(rows))
        export.list_renumbered(range(len(export.class_map)), range(len(classes)))
    elif export.in_place:
        export.note_no_class_list()
    elif format == "retinanet" or settings.get("lists_classes"):
        pairs = (Row([as_text_cell(name), str(index)]) for index, name in enumerate(classes))
        export.write("classes.csv", TableText(TextFile(), ",").encode_rows(pairs))
    if (codes := settings.get("class_codes")) and not export.in_place:
        own = [file for name, file in beside.items() if "class-descriptions" in name]
        for file in own:
            export.keep(file)
        if not own:
            export.write(
                "class-descriptions.csv", TableText(TextFile(), ",").encode_rows(map(Row, codes.items()))
            )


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
            layout, file = read_table(sheet.source)[0], TextFile.read(sheet.source)
            plain = export.repairs and (format == "retinanet" or file.codec != "utf-8")
            self.text = TableText(file.plain() if plain else file, layout.delimiter)
            self.source_rows = self.text.rows
        else:
            layout = _new_layout(export, format)
            self.text = TableText(TextFile(), layout.delimiter)
            self.source_rows = [Row(layout.header)] if layout.header else []
        header = layout.header + [name for name in export.extra if name not in layout.header]
        self.layout = replace(layout, header=header) if layout.header else layout
        numbers = settings["numbers"][sheet.source] if sheet.source else Numbers(format == "openimages")
        self.relative, self.decimal_mark = numbers.relative, "," if numbers.decimal_marks == {","} else "."
        self.numbers = numbers
        self.codes = {name: code for code, name in settings.get("class_codes", {}).items()}
        self.spelt = {image: entry.spelt for image in sheet.kept.values() if (entry := export.entry(image))}
        self.names = {image: export.dataset.images[image].name for image in sheet.added} | self.spelt | names

    def rows(self) -> list[Row]:
        export, layout, sheet = self.export, self.layout, self.sheet
        top = self.source_rows[: layout.first_row]
        if layout.header:
            top[-1] = Row(layout.header, top[-1].spelt)
        dropped = {entry.spelt for entry in sheet.dropped}
        renamed = {name: self.names[image] for image, name in self.spelt.items() if self.names[image] != name}
        edited = {name for image, name in self.spelt.items() if not export.untouched(image)}
        items = []
        for place, row in enumerate(self.source_rows[layout.first_row :], layout.first_row):
            name = from_text_cell(layout.cell(row, "image"))
            # A row that only says that its image is empty goes when the image gets a box.
            if name not in dropped and (name not in edited or any(self._coordinates(row))):
                items.append(
                    (
                        place,
                        self._with(row, {"image": as_text_cell(renamed[name])}) if name in renamed else row,
                    )
                )
        images = export.dataset.annotations.image
        own = np.flatnonzero(np.isin(images, list(sheet.kept.values()))).tolist()
        foreign = np.flatnonzero(np.isin(images, sheet.added)).tolist()
        faulty = {place for place, row in items if self._is_faulty(row)} if export.repairs else ()
        body = self._grouped(export.merge(items, sheet.read, own, self._revise, foreign, faulty=faulty))
        mentioned = {from_text_cell(layout.cell(row, "image")) for row in body}
        empty = [
            image for image in (*sheet.kept.values(), *sheet.added) if self.names[image] not in mentioned
        ]
        body = body if export.in_place else list(map(self._as_text, body))
        return top + body + [self._new_row(image) for image in empty]

    @cached_property
    def _class_numbers(self) -> list[str]:
        """For a column of numbers beside the names: each class's number there, or one that is free."""
        export, layout = self.export, self.layout
        stated = {
            int(export.class_map[label]): layout.cell(row, "class number")
            for row in self.source_rows[layout.first_row :]
            if (label := export.source_label(from_text_cell(layout.cell(row, "class")))) is not None
        }
        return [
            stated.get(label) or str(key - 1 if isinstance(key, int) else "")
            for label, key in enumerate(export.dataset.class_ids)
        ]

    def _coordinates(self, row: Row) -> list[str]:
        return [self.layout.cell(row, role) for role in coordinate_roles(self.layout)]

    def _is_faulty(self, row: Row) -> bool:
        """Whether its corners are in reverse order, or for RetinaNet are not whole numbers a pixel apart."""
        cells = self._coordinates(row)
        x1, y1, x2, y2 = map(self.numbers.read, cells)
        if self.layout.format == "retinanet" and not self.relative:
            return not all(cell.removeprefix("-").isdecimal() for cell in cells) or x2 <= x1 or y2 <= y1
        return (x2 < x1 or y2 < y1) if "xmax" in coordinate_roles(self.layout) else min(x2, y2) < 0

    def _grouped(self, rows: list[Row]) -> list[Row]:
        """New rows join their image's last one, as many loaders expect an image's rows to be together."""
        last = {self.layout.cell(row, "image"): place for place, row in enumerate(rows) if row.spelt}
        places = [
            place if row.spelt else last.get(self.layout.cell(row, "image"), place)
            for place, row in enumerate(rows)
        ]
        return [rows[place] for place in np.argsort(places, kind="stable")]

    def _as_text(self, row: Row) -> Row:
        """A name that a spreadsheet would run is made harmless even where the source had it so."""
        cells = {role: self.layout.cell(row, role) for role in ("image", "class")}
        safe = {role: as_text_cell(cell) for role, cell in cells.items() if not cell.startswith("'")}
        return self._with(row, {role: cell for role, cell in safe.items() if cell != cells[role]})

    def _with(self, row: Row, cells: dict[str, str]) -> Row:
        columns = self.layout.columns
        if not cells:
            return row
        revised = row + [""] * (max(len(self.layout.header), max(columns.values()) + 1) - len(row))
        for role in cells.keys() & columns.keys():
            revised[columns[role]] = cells[role]
        return Row(revised, row.spelt)

    def _new_row(self, index: int) -> Row:
        image = self.export.dataset.images[index]
        return self._with(
            Row([]),
            {
                "image": as_text_cell(self.names[index]),
                "width": str(image.width),
                "height": str(image.height),
            },
        )

    def _revise(self, source: Row | None, row: int) -> Row:
        export, layout, rows = self.export, self.layout, self.export.dataset.annotations
        new = source is None
        cells = {"score": "1"} if new else {}
        if new or export.relabelled[row]:
            cells["class"] = as_text_cell(self.codes.get(export.class_name(row), export.class_name(row)))
            if "class number" in layout.columns:
                cells["class number"] = self._class_numbers[rows.label[row]]
            export.note(
                "Boxes whose class is lost, as the table has no column for it: {:,}.",
                "class" not in layout.columns,
            )
        if source is None or export.moved[row] or (export.repairs and self._is_faulty(source)):
            roles = coordinate_roles(layout)
            box = rows.boxes[row] / (
                np.tile(export.dataset.image_sizes[rows.image[row]], 2) if self.relative else 1
            )
            if layout.format == "retinanet" and not self.relative:
                # Its loaders take whole numbers only, and no empty box.
                whole = np.concatenate([box[:2].round(), np.maximum(box[2:].round(), box[:2].round() + 1)])
                export.note("Boxes rounded to whole pixels: {:,}.", np.abs(whole - box).max() > 0.01)
                box = whole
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
