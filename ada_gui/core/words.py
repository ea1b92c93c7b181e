"""Counts and lists in words, the same in the window, the terminal and reports."""

from collections.abc import Sequence


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 image`, `2,500 boxes`. `plural` is for a phrase that changes elsewhere than at its end."""
    usual = noun + ("es" if noun.endswith(("s", "x")) else "s")
    return f"{number:,} {noun if number == 1 else plural or usual}"


def listed(names: Sequence[str], limit: int = 6) -> str:
    """`cat, dog and 998 more`."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def file_size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.{int(size < 1e7)}f} MB"
