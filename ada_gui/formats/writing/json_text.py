"""Changing a JSON file and nothing else in it: its indentation, its order and its numbers' spelling stay."""

import json
import math
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from ada_gui.formats.files.contents import BadFile
from ada_gui.formats.writing.alignment import align
from ada_gui.formats.writing.text_file import TextFile

_GAP = re.compile(rb"[\s,]*")
_KEY = re.compile(rb'("(?:[^"\\]|\\.)*")\s*:\s*')
_NOT_A_NUMBER = re.compile(rb"NaN|Infinity")


class _Parts(NamedTuple):
    """An object or a list, one level deep. Joined again, the parts are its text."""

    gaps: list[bytes]
    keys: list[bytes]
    """With their colons; empty in a list."""
    values: list[bytes]
    end: bytes


def _parts(text: bytes) -> _Parts:
    is_object = text[:1] == b"{"
    shape: Any = dict[str, msgspec.Raw] if is_object else list[msgspec.Raw]
    try:
        found = msgspec.json.decode(text, type=shape)
    except msgspec.DecodeError:
        # Python writes NaN, which is not JSON. Only lengths count here, so any number as long will do.
        found = msgspec.json.decode(_NOT_A_NUMBER.sub(lambda word: b"1" * len(word[0]), text), type=shape)
    gaps, keys, values, position = [], [], [], 1
    for value in found.values() if is_object else found:
        gaps.append(gap[0] if (gap := _GAP.match(text, position)) else b"")
        position += len(gaps[-1])
        keys.append(key[0] if is_object and (key := _KEY.match(text, position)) else b"")
        position += len(keys[-1])
        values.append(text[position : position + len(value)])
        position += len(value)
    if len(text[position:].lstrip()) != 1:
        raise ValueError("an object has one key twice")
    return _Parts(gaps, keys, values, text[position:])


def _name(key: bytes) -> str:
    return str(json.loads(key.rstrip().removesuffix(b":")))


class JsonFile:
    """A JSON object whose values stay as they are spelt. Put others into `sections`, and `encode` it."""

    def __init__(self, file: str, *, plain: bool) -> None:
        """`plain` gives up a byte-order mark and UTF-16, on which Python's own reader fails."""
        read = TextFile.read(file)
        self._file, self._text = file, read.text.encode()
        self._form = TextFile() if plain else TextFile("", read.mark, read.codec)
        try:
            parts = _parts(self._text.strip())
        except ValueError as error:
            raise self._refusal(error) from error
        self.sections: dict[str, Any] = {
            _name(key): msgspec.Raw(value) for key, value in zip(parts.keys, parts.values, strict=True)
        }

    def value(self, section: str) -> Any:
        return decode(self.sections.get(section))

    def items(self, section: str) -> list[msgspec.Raw]:
        text = bytes(self.sections.get(section, b""))
        return list(map(msgspec.Raw, _parts(text).values)) if text[:1] == b"[" else []

    def encode(self) -> bytes:
        old = self._text.strip()
        try:
            new = _Style.of(old).respell(old, msgspec.json.encode(self.sections), None)
        except ValueError as error:
            raise self._refusal(error) from error
        start = len(self._text) - len(self._text.lstrip())
        return self._form.encode_text((self._text[:start] + new + self._text[start + len(old) :]).decode())

    def _refusal(self, error: ValueError) -> BadFile:
        return BadFile(self._file, f"cannot be revised, as {error}. Convert it to another format.")


def decode(item: Any) -> Any:
    """An item of a `JsonFile`, which may still be text."""
    return json.loads(bytes(item)) if isinstance(item, msgspec.Raw) else item


@dataclass(frozen=True)
class _Style:
    """How a file spells what has no older text to go by."""

    indent: bytes
    space: bytes
    ascii: bool

    @classmethod
    def of(cls, text: bytes) -> "_Style":
        indent, key = re.search(rb"\n([ \t]*)", text), _KEY.search(text)
        spaced = bool(key and key[0].endswith(b" "))
        return cls(indent[1] if indent else b"", b" " if spaced else b"", text.isascii())

    def respell(self, old: bytes, new: bytes, margin: bytes | None) -> bytes:
        """The value `new`, spelt like the text `old`. `margin` starts its line, if it has its own."""
        if old == new:
            return old
        if old[:1] != new[:1] or old[:1] not in b"[{":
            return self._replace(old, new, margin)
        before, after = _parts(old), _parts(new)
        if not before.values or not after.values:
            return self._fresh(new, margin) if before.values or after.values else old
        last = len(before.values) - 1
        if old[:1] == b"{":
            return self._join(old, before, self._members(before, after))
        if new[1:].lstrip()[:1] == b"{":
            pairs = align(before.values, after.values)
        else:
            pairs = [(min(index, last), False) for index in range(len(after.values))]
        items = [
            (like, value if same else self.respell(before.values[like], value, _margin(before, like)))
            for (like, same), value in zip(pairs, after.values, strict=True)
        ]
        return self._join(old, before, items)

    def _members(self, before: _Parts, after: _Parts) -> list[tuple[int, bytes]]:
        """The old keys in their order, then the new ones."""
        wanted, last = dict(zip(map(_name, after.keys), after.values, strict=True)), len(before.keys) - 1
        members = [
            (index, key + self.respell(before.values[index], wanted.pop(name), _margin(before, index)))
            for index, key in enumerate(before.keys)
            if (name := _name(key)) in wanted
        ]
        for name, value in wanted.items():
            key = json.dumps(name, ensure_ascii=self.ascii).encode() + b":" + self.space
            members.append((last, key + self._fresh(value, _margin(before, last))))
        return members

    def _join(self, old: bytes, before: _Parts, items: list[tuple[int, bytes]]) -> bytes:
        first = before.gaps[0]
        usual = before.gaps[1] if len(before.gaps) > 1 else b"," + (first or self.space)
        pieces = [old[:1]]
        for position, (like, text) in enumerate(items):
            pieces += [first if position == 0 else before.gaps[like] if like else usual, text]
        return b"".join([*pieces, before.end])

    def _replace(self, old: bytes, new: bytes, margin: bytes | None) -> bytes:
        if old[:1] in b"[{" or new[:1] in b"[{":
            return self._fresh(new, margin)
        was, now = json.loads(old), json.loads(new)
        if was == now and isinstance(was, bool) == isinstance(now, bool):
            return old
        if isinstance(was, float) and now is None and not math.isfinite(was):
            return old
        return new + b".0" if isinstance(was, float) and type(now) is int else self._fresh(new, None)

    def _fresh(self, new: bytes, margin: bytes | None) -> bytes:
        indented = margin is not None and bool(self.indent)
        text = json.dumps(
            json.loads(new),
            ensure_ascii=self.ascii,
            indent=self.indent.decode() if indented else None,
            separators=("," if indented else "," + self.space.decode(), ":" + self.space.decode()),
        )
        return text.encode().replace(b"\n", margin or b"")


def _margin(parts: _Parts, index: int) -> bytes | None:
    """The line break and indentation before an item."""
    found = re.search(rb"\r?\n[ \t]*\Z", parts.gaps[index])
    return found[0] if found else None
