"""Reading JSON, a large file piece by piece: a decoder holds the GIL, and so the window, until done."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, TypeVar

import msgspec
import numpy as np

from ada_gui.core.arrays import Matrix
from ada_gui.core.progress import Progress, Step, silent
from ada_gui.formats.files.contents import MAX_FILE_BYTES, BadFile, read_utf8

PIECE_BYTES = 1 << 17

T = TypeVar("T")

_BETWEEN_OBJECTS = re.compile(rb"\}\s*,(?=\s*\{)")
_KEY = re.compile(rb'\s*([{,])\s*("(?:[^"\\]|\\.){0,1000}")\s*:\s*')
_OPENS_LIST = re.compile(rb"\s*\[")
_CLOSES_OBJECT = re.compile(rb"\s*\}\s*")


def read_json(file: str, shape: Any = Any) -> Any:
    """A whole file, which must have this shape."""
    with _blaming(file):
        return _decode(read_utf8(file), shape)


def read_json_lines(file: str) -> Iterator[Any]:
    """The value on each line that has one; None for a line that is not JSON."""
    for line in filter(bytes.strip, read_utf8(file).splitlines()):
        try:
            yield _decode(line, Any)
        except (ValueError, RecursionError):
            yield None


class Document:
    """A JSON object whose values stay undecoded until asked for. A bare list is the section named ""."""

    def __init__(self, file: str, progress: Progress = silent) -> None:
        self.file = file
        data = read_utf8(file, MAX_FILE_BYTES)
        with _blaming(file):
            self.sections: dict[str, Any] = (
                {"": msgspec.Raw(data.strip())}
                if _OPENS_LIST.match(data)
                else _scan_object(data, progress) or _decode(data, dict[str, msgspec.Raw])
            )

    def pieces(self, name: str, decode: Callable[[bytes], T]) -> Iterator[T]:
        """A list, some items at a time. `decode` gets them as JSON, and falls back on `decode_items`."""
        array = memoryview(self.sections.get(name, b"null"))
        if array[:5] == b"null":
            return
        if array[:1] != b"[":
            raise BadFile(self.file, f"has {name!r}, but not as a list.")
        start, reach = 1, PIECE_BYTES
        with _blaming(self.file):
            while start < len(array):
                piece, following = _piece(array, start, reach)
                try:
                    batch = decode(piece)
                except json.JSONDecodeError:
                    if following == len(array):
                        raise
                    reach *= 2
                    continue
                start, reach = following, PIECE_BYTES
                yield batch

    def items(self, name: str, shape: type[T]) -> Iterator[T | None]:
        return chain.from_iterable(self.pieces(name, lambda piece: decode_items(piece, shape)))


@contextmanager
def _blaming(file: str) -> Iterator[None]:
    try:
        yield
    except msgspec.ValidationError as error:
        raise BadFile(file, f"does not have the expected layout ({error}).") from error
    except RecursionError as error:
        raise BadFile(file, "is nested too deeply to be a label file.") from error
    except UnicodeError as error:
        raise BadFile(file, "is not UTF-8 or UTF-16 text. Save it as UTF-8.") from error
    except ValueError as error:
        raise BadFile(file, f"is cut short or is not valid JSON ({error}). Export it again.") from error


def _decode(data: bytes, shape: Any) -> Any:
    try:
        return msgspec.json.decode(data, type=shape)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        # Python's own writer puts NaN into JSON, and only its own reader takes that.
        return msgspec.json.decode(msgspec.json.encode(json.loads(data)), type=shape)


def decode_numbers(piece: bytes, shape: type[msgspec.Struct]) -> Matrix | None:
    """(items, numbers) for a list whose items all have this shape, made of floats alone; None for any other.

    MessagePack gives every float nine bytes, a mark and the value. Such items therefore all encode to one
    length, and their numbers can be viewed in place, with no Python loop over them. On 800,000 COCO
    annotations that takes 0.6 of the time of building an array from the items.
    """
    try:
        items = msgspec.json.decode(piece, type=list[shape])  # type: ignore[valid-type]
    except msgspec.DecodeError:
        return None
    if not items:
        return None
    first, packed = msgspec.msgpack.encode(items[0]), msgspec.msgpack.encode(items)
    starts = [match.start() + 1 for match in re.finditer(rb"\xcb.{8}", first, re.S)]
    header = len(msgspec.msgpack.encode([None] * len(items))) - len(items)
    last_marks = packed[header + starts[-1] - 1 :: len(first)]
    if len(packed) != header + len(items) * len(first) or last_marks.strip(b"\xcb"):
        return None  # only some of the items have an optional field
    table = np.empty((len(starts), len(items)))
    for column, start in zip(table, starts, strict=True):
        column[:] = np.ndarray(len(items), ">f8", packed, header + start, len(first))
    return table.T


def decode_items(piece: bytes, shape: Any) -> list[Any]:
    """A list's items; None for one that does not have this shape."""
    try:
        return _decode(piece, list[shape])
    except msgspec.ValidationError:
        return [_item(raw, shape) for raw in _decode(piece, list[msgspec.Raw])]


def _item(raw: msgspec.Raw, shape: Any) -> Any:
    try:
        return msgspec.json.decode(raw, type=shape)
    except msgspec.ValidationError:
        return None


def _piece(data: memoryview, start: int, reach: int) -> tuple[bytes, int]:
    """The items of a list from `start` to a guessed end of one, as a list; and where the next would start.

    A wrong guess, inside a string or a nested list, leaves something open, and so fails to parse.
    """
    if cut := _BETWEEN_OBJECTS.search(data, min(start + reach, len(data))):
        return b"".join((b"[", data[start : cut.start() + 1], b"]")), cut.end()
    return b"".join((b"[", data[start:])), len(data)


def _scan_object(data: bytes, progress: Progress) -> dict[str, msgspec.Raw] | None:
    """The values of a large object; None for a small one, or if anything is amiss."""
    if len(data) < 8 * PIECE_BYTES:
        return None
    view, position = memoryview(data), 0
    sections: dict[str, msgspec.Raw] = {}
    while (key := _KEY.match(data, position)) and key[1] == (b"," if sections else b"{"):
        end = _value_end(view, key.end(), progress)
        sections[json.loads(key[2])], position = msgspec.Raw(view[key.end() : end]), end
    return sections if _CLOSES_OBJECT.fullmatch(data, position) else None


def _value_end(data: memoryview, start: int, progress: Progress) -> int:
    is_list = data[start : start + 1] == b"["
    start, reach = start + is_list, PIECE_BYTES
    while True:
        progress(Step("Reading labels", start >> 20, len(data) >> 20))
        if is_list:
            piece, following = _piece(data, start, reach)
        else:
            piece, following = bytes(data[start : start + reach]), min(start + reach, len(data))
        try:
            length = _value_length(piece)
        except json.JSONDecodeError as error:
            if following == len(data):
                raise ValueError(f"{error.msg} at byte {start + error.pos:,}") from error
            reach *= 2
            continue
        if length < len(piece) or following == len(data):
            return start + length - is_list
        start, reach = (following, PIECE_BYTES) if is_list else (start, 2 * reach)


def _value_length(piece: bytes) -> int:
    try:
        msgspec.json.decode(piece, type=msgspec.Raw)
        return len(piece)
    except msgspec.DecodeError:
        # Only the standard decoder says where a value ended. In Latin-1 a character is a byte.
        return json.JSONDecoder().raw_decode(piece.decode("latin-1"))[1]
