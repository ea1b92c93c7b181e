"""Reading a large JSON object piece by piece, so that the window stays live and memory stays small."""

import codecs
import json
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from ada_gui.formats.reading import MAX_FILE_BYTES, BadFile, read_bytes

T = TypeVar("T")


def read_json(file: str, shape: Any = Any) -> Any:
    """A whole file, which must have this shape."""
    data = read_bytes(file, MAX_FILE_BYTES).removeprefix(codecs.BOM_UTF8)
    try:
        try:
            return msgspec.json.decode(data, type=shape)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            # Python's own writer puts NaN into JSON, and only its own reader takes that.
            return msgspec.json.decode(msgspec.json.encode(json.loads(data)), type=shape)
    except msgspec.ValidationError as error:
        raise BadFile(file, f"does not have the expected layout ({error}).") from error
    except RecursionError as error:
        raise BadFile(file, "is nested too deeply to be a label file.") from error
    except ValueError as error:
        raise BadFile(file, f"is cut short or is not valid JSON ({error}). Export it again.") from error


def batches(array: msgspec.Raw, shape: type[T]) -> Iterator[list[T | None]]:
    """The items of a JSON array, some at a time; None for one that does not have this shape."""
    try:
        yield msgspec.json.decode(array, type=list[shape])
    except msgspec.ValidationError:
        yield [_item(raw, shape) for raw in msgspec.json.decode(array, type=list[msgspec.Raw])]


def _item(raw: msgspec.Raw, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(raw, type=shape)
    except msgspec.ValidationError:
        return None
