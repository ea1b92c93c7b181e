"""Changing the top-level values of a YAML file, and keeping its comments, its order and its quotes."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

_PLAIN = re.compile(r"[^\W\d_][\w./-]*( [\w./-]+)*")
Splice = tuple[int, int, str]


def set_values(text: str, values: Mapping[str, Any], removed: Sequence[str] = ()) -> str:
    """A value is text, a number, None or a list. A list over a mapping of numbers stays such a mapping."""
    newline = "\r\n" if "\r\n" in text else "\n"
    root = yaml.compose(text, yaml.SafeLoader)
    nodes = {key.value: (key, value) for key, value in root.value} if root else {}
    if isinstance(root, yaml.MappingNode) and (
        root.flow_style or any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text))
    ):
        # One value may stand in several places, so none can be changed alone.
        kept = {key: value for key, value in yaml.safe_load(text).items() if key not in removed}
        return yaml.safe_dump(kept | dict(values), allow_unicode=True, sort_keys=False)
    splices: list[Splice] = []
    added = []
    for name in (name for name in removed if name in nodes):
        key, node = nodes[name]
        splices.append((key.start_mark.index, _after_line(text, _end(node)), ""))
    for name, value in values.items():
        key, node = nodes.get(name, (None, None))
        if key is None or node is None:
            added.append(f"{name}: {_spell(value)}{newline}")
        elif isinstance(value, list) and value and isinstance(node, yaml.CollectionNode) and node.value:
            splices += _set_items(text, node, value, newline)
        else:
            splices.append((key.end_mark.index, _end(node), f": {_spell(value)}"))
    for start, end, new in sorted(splices, reverse=True):
        text = text[:start] + new + text[end:]
    return text + (newline if added and text and text[-1] != "\n" else "") + "".join(added)


def spell_names(names: Sequence[str]) -> str:
    """A new file's `names`, one a line with its index."""
    return (
        "names:"
        + ("".join(f"\n  {index}: {_spell(name)}" for index, name in enumerate(names)) or " []")
        + "\n"
    )


def _spell(value: Any, quote: str | None = None) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_spell, value))}]"
    if isinstance(value, str) and value.isprintable():
        if quote == "'":
            return "'" + value.replace("'", "''") + "'"
        if not quote and _PLAIN.fullmatch(value) and yaml.safe_load(value) == value:
            return value
    return json.dumps(value, ensure_ascii=not str(value).isprintable())


def _means_its_text(node: yaml.Node) -> bool:
    """A bare `no` is read as False, and `007` as 7."""
    return node.tag.endswith(":str") or str(yaml.safe_load(node.value)) == node.value


def _end(node: yaml.Node) -> int:
    """A block's own end mark lies past the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _end(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
    return int(node.end_mark.index)


def _after_line(text: str, index: int) -> int:
    return text.find("\n", max(index - 1, 0)) + 1 or len(text)


def _set_items(text: str, node: yaml.CollectionNode, values: list[Any], newline: str) -> list[Splice]:
    numbered = isinstance(node, yaml.MappingNode)
    pairs = node.value if numbered else [(item, item) for item in node.value]
    quote = getattr(pairs[-1][1], "style", None)

    def spell(index: int) -> str:
        return (f"{index}: " if numbered else "") + _spell(values[index], quote)

    splices = [
        (key.start_mark.index, _end(item), spell(index))
        for index, (key, item) in enumerate(pairs[: len(values)])
        if item.value != values[index] or not _means_its_text(item) or (numbered and key.value != str(index))
    ]
    start, end = _end(pairs[min(len(values), len(pairs)) - 1][1]), _end(pairs[-1][1])
    gap = ", "
    if not node.flow_style:
        start, end = (len(text[: _after_line(text, index)].rstrip("\r\n")) for index in (start, end))
        last = pairs[-1][0].start_mark
        gap = newline + text[last.index - last.column : last.index]
    return [*splices, (start, end, "".join(gap + spell(index) for index in range(len(pairs), len(values))))]
