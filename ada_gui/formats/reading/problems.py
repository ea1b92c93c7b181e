"""What was skipped or repaired while reading, kept short however much of it there is."""

from collections import Counter

from ada_gui.core.dataset import Problem
from ada_gui.formats.files.contents import BadFile

LISTED_PER_KIND = 500
"""Past this many problems of one kind, the rest are only counted."""


class ProblemLog:
    """Problems in the order met. A message's template is its kind."""

    def __init__(self) -> None:
        self._listed: list[Problem] = []
        self._tallies: dict[str, tuple[str, int]] = {}
        self._counts: Counter[str] = Counter()
        self._first_unlisted: dict[str, Problem] = {}
        self.first_loss: Problem | None = None

    def add(self, file: str, template: str, *values: object) -> None:
        self._counts[template] += 1
        if self._counts[template] <= LISTED_PER_KIND:
            self._listed.append(Problem(file, template.format(*values)))
        elif template not in self._first_unlisted:
            self._first_unlisted[template] = Problem(file, template.format(*values))

    def lose(self, file: str, template: str, *values: object) -> None:
        """For a problem that costs a whole image. The first explains a dataset that is left with none."""
        self.first_loss = self.first_loss or Problem(file, template.format(*values))
        self.add(file, template, *values)

    def tally(self, file: str, message: str) -> None:
        """For a habit of a whole dataset: it is listed once, with a count."""
        first, count = self._tallies.get(message, (file, 0))
        self._tallies[message] = first, count + 1

    def skip(self, error: BadFile) -> None:
        self.lose(error.file, "Skipped: it {}", error.cause)

    def problems(self) -> tuple[Problem, ...]:
        rest = (
            Problem(first.file, f"{self._counts[kind] - LISTED_PER_KIND:,} more like this: {first.message}")
            for kind, first in self._first_unlisted.items()
        )
        habits = (
            Problem(file, message if count == 1 else f"{message} ({count:,} times in all.)")
            for message, (file, count) in self._tallies.items()
        )
        return (*self._listed, *habits, *rest)
