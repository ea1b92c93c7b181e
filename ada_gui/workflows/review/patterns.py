"""A pattern as the faces show it: its pictures, and what its repair does to each."""

from ada_gui.core.words import count
from ada_gui.labels.decisions import LabelledBox
from ada_gui.workflows.review.items import Item, state_of
from ada_gui.workflows.review.queue import Queue

Change = tuple[LabelledBox | None, LabelledBox | None]
"""A box before and after; None where there is none."""


class PatternSummary:
    def __init__(self, queue: Queue, position: int) -> None:
        self._queue, self.item = queue, queue.item(position)
        self._members = queue.members(position)
        self._images = queue.images(self._members)
        self.pictures = list(dict.fromkeys(self._images.tolist()))
        """In the source, those with the strongest members first."""
        self.remedy = queue.findings.patterns[self.item.pattern].remedy
        self.findings = len(self._members)
        self.extent = f"{count(self.findings, 'finding')} on {count(len(self.pictures), 'picture')}"

    def members_on(self, picture: int) -> list[Item]:
        return [self._queue.item(position) for position in self._members[self._images == picture].tolist()]

    def changes_on(self, picture: int) -> list[Change]:
        """As decided, or else as suggested."""
        members = self.members_on(picture)
        return [(m.before(), m.after(m.pending(self._queue.decision(m.target)))) for m in members]

    @property
    def outcome(self) -> str:
        states = self._queue.count("state", self._members)
        decided = [f"{states[state]:,} {state}" for state in ("corrected", "kept") if state in states]
        if state_of(self._queue.decision(self.item.target)) in ("corrected", "kept"):
            return f"Decided: {', '.join(decided)}"
        return f"Suggested: {self.remedy}" + (f" ({' and '.join(decided)} so far)" if decided else "")
