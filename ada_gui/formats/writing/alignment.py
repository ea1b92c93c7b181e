"""Which of a file's old items each new one should be spelt like."""

from collections import defaultdict, deque
from collections.abc import Hashable, Sequence


def align(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, bool]]:
    """For each new item an old one's index, and whether the two are equal. `old` must not be empty.

    A changed item gets the old one that it stands in place of, and an added one its neighbour.
    """
    waiting: dict[Hashable, deque[int]] = defaultdict(deque)
    for index, item in enumerate(old):
        waiting[item].append(index)
    equal = [places.popleft() if (places := waiting.get(item)) else None for item in new]
    taken, last, aligned = set(equal), -1, []
    for found in equal:
        if found is not None:
            last = found
        elif last + 1 < len(old) and last + 1 not in taken:
            last += 1
        aligned.append((max(last, 0), found is not None))
    return aligned
