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
