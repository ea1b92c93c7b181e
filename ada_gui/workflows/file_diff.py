"""The lines in which two texts differ, for a preview. difflib would take minutes over a large label file."""

import difflib
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

_CONTEXT = 2
_LONGEST_LINE = 2000
_RECORD_END = re.compile(r"(?<=\}),\s*(?=\{)|(?<=\[)(?=\{)|(?<=\})(?=\])|(?<=>)(?=<\w)")
_SURE = 20
"""This many equal lines in a row end a difference. In XML, fewer would be equal by chance."""
_WINDOW = 1000
"""difflib gets at most this many lines at a time."""


def changed_lines(before: str, after: str, limit: int | None = None) -> list[str]:
    """Lines that start with -, + or a space, and an ellipsis for what is left out."""
    # JSON and XML are often one long line, which is then shown a record a line.
    long = any(
        len(line) > _LONGEST_LINE or len(_RECORD_END.findall(line)) > 3 for line in before.splitlines()[:50]
    )
    old, new = ((_RECORD_END.sub("\n", text) if long else text).splitlines() for text in (before, after))
    lines = _with_context(_compare(old, new))
    shown = [line[:_LONGEST_LINE] for line in islice(lines, limit)]
    return [*shown, "…"] if next(lines, None) else shown


def _compare(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    a = b = 0
    while a < len(old) or b < len(new):
        if a < len(old) and b < len(new) and old[a] == new[b]:
            yield f"  {old[a]}"
            a, b = a + 1, b + 1
            continue
        end_a, end_b = _next_agreement(old, new, a, b)
        yield from _compare_closely(old[a:end_a], new[b:end_b])
        a, b = end_a, end_b


def _next_agreement(old: Sequence[str], new: Sequence[str], a: int, b: int) -> tuple[int, int]:
    seen_old: dict[tuple[str, ...], int] = {}
    seen_new: dict[tuple[str, ...], int] = {}
    for step in range(min(_WINDOW, max(len(old) - a, len(new) - b))):
        here, there = tuple(old[a + step : a + step + _SURE]), tuple(new[b + step : b + step + _SURE])
        seen_old.setdefault(here, a + step)
        seen_new.setdefault(there, b + step)
        if here and here in seen_new:
            return a + step, seen_new[here]
        if there and there in seen_old:
            return seen_old[there], b + step
    return min(a + _WINDOW, len(old)), min(b + _WINDOW, len(new))


def _compare_closely(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    for tag, a, end_a, b, end_b in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        yield from (f"{' ' if tag == 'equal' else '-'} {line}" for line in old[a:end_a])
        yield from (f"+ {line}" for line in new[b:end_b] if tag != "equal")


def _with_context(lines: Iterator[str]) -> Iterator[str]:
    waiting: deque[str] = deque(maxlen=_CONTEXT)
    since, started = _CONTEXT, False
    for line in lines:
        if line[0] != " ":
            yield from ["…"] if started and since > 2 * _CONTEXT else []
            yield from (*waiting, line)
            waiting.clear()
            since, started = 0, True
        elif (since := since + 1) <= _CONTEXT:
            yield line
        else:
            waiting.append(line)
