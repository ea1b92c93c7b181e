"""A text file taken apart so that it can be put together again, byte for byte but for what is changed."""

import codecs
import json
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from ada_gui.formats.files.contents import MAX_FILE_BYTES, BadFile, read_bytes

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True)
class TextFile:
    text: str = ""
    mark: bytes = b""
    """The byte-order mark."""
    codec: str = "utf-8"

    @classmethod
    def read(cls, file: str, codec: str = "utf-8") -> "TextFile":
        try:
            return cls.of(read_bytes(file, MAX_FILE_BYTES), codec)
        except (UnicodeError, LookupError) as error:
            raise BadFile(file, "is in an encoding that ADA cannot write back. Save it as UTF-8.") from error

    @classmethod
    def of(cls, data: bytes, codec: str = "utf-8", errors: str = "strict") -> "TextFile":
        mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
        codec = _MARKS.get(mark) or (json.detect_encoding(data) if codec == "utf-8" else codec)
        return cls(data[len(mark) :].decode(codec, errors), mark, codec)

    def plain(self) -> "TextFile":
        """In UTF-8 with no mark, which every trainer reads."""
        return TextFile(self.text)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.splitlines()

    @cached_property
    def newline(self) -> str:
        return "\r\n" if "\r\n" in self.text[: self.text.find("\n") + 1] else "\n"

    def encode_text(self, text: str) -> bytes:
        # Only XML is ever in a codec that lacks some characters.
        return self.mark + text.encode(self.codec, "xmlcharrefreplace")

    def encode(self, lines: Iterable[str]) -> bytes:
        """Lines that the file had end as they did, and the last has no end if the file's had none."""
        ends: dict[str, deque[str]] = defaultdict(deque)
        end = self.newline
        for line, whole in zip(self.lines, self.text.splitlines(keepends=True), strict=True):
            ends[line].append(end := whole[len(line) :])
        parts = []
        for line in lines:
            parts += [line, (ends[line].popleft() if ends[line] else "") or self.newline]
        return self.encode_text("".join(parts if end else parts[:-1]))
