"""Changing a CSV file and nothing else in it: untouched rows and cells keep their quotes and spaces."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from ada_gui.formats.writing.text_file import TextFile


class Row(list[str]):
    """A row's cells, with the text of the row that they were read from or made from."""

    def __init__(self, cells: Iterable[str], spelt: str = "", *, as_read: bool = False) -> None:
        super().__init__(cells)
        self.spelt, self.as_read = spelt, as_read


class TableText:
    def __init__(self, file: TextFile, delimiter: str) -> None:
        self._file, self._delimiter = file, delimiter
        self._newline = file.newline if file.text else "\r\n"
        mark = re.escape(delimiter)
        self._cell = re.compile(rf'(?:^|(?<={mark}))( *)("(?:[^"]|"")*"|[^{mark}]*)(?:{mark}|\Z)')
        self._special = re.compile(rf'^ |["\r\n{mark}]')

    @cached_property
    def rows(self) -> list[Row]:
        taken: list[str] = []

        def lines() -> Iterator[str]:
            for line in io.StringIO(self._file.text, newline=""):
                taken.append(line)
                yield line

        rows = []
        for cells in csv.reader(lines(), delimiter=self._delimiter, skipinitialspace=True):
            rows.append(Row(cells, "".join(taken), as_read=True))
            taken.clear()
        return rows

    def encode_rows(self, rows: Iterable[Row]) -> bytes:
        example = next((row.spelt for row in reversed(self.rows) if any(row)), "")
        lines = []
        for row in rows:
            body = row.spelt.rstrip("\r\n")
            text = body if row.as_read else self._spell(row, body or example.rstrip("\r\n"))
            lines += [text, row.spelt[len(body) :] or self._newline]
        open_ended = self._file.text[-1:] not in "\r\n"
        return self._file.encode_text("".join(lines[:-1] if open_ended else lines))

    def _spell(self, row: Row, like: str) -> str:
        models = self._cell.findall(like) + [("", "")] * len(row)
        cells = []
        for cell, (spaces, model) in zip(row, models, strict=False):
            quoted = model.startswith('"') or (cell != model and self._special.search(cell))
            cells.append(spaces + ('"' + cell.replace('"', '""') + '"' if quoted else cell))
        return self._delimiter.join(cells)
