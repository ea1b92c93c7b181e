"""How a workflow says what it is doing, and how it gets cancelled."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Step:
    """One report from a running workflow."""

    stage: str
    done: int = 0
    total: int = 0
    """Zero when the length of the stage is unknown."""
    measures: Mapping[str, float] = field(default_factory=dict)
    """Points for live curves, such as the objective."""
    warning: str = ""
    """Something the user should hear, such as a skipped file. A warning does not move the bar."""
    share: float | None = None
    """About how much of the whole job's work is done, where that can be told."""


Progress = Callable[[Step], None]
"""Called often during a workflow. It may raise `Cancelled`."""


def silent(step: Step) -> None:
    """The progress callback that reports to no one."""


def track(items: Collection[T], stage: str, progress: Progress) -> Iterator[T]:
    """Yield the items, reporting before each one and after the last."""
    for done, item in enumerate(items):
        progress(Step(stage, done, len(items)))
        yield item
    progress(Step(stage, len(items), len(items)))


def warn(progress: Progress, message: str) -> None:
    progress(Step("", warning=message))
