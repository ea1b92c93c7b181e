"""What the user does to the working labels, put as the changes to their decisions. Nothing here records."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ada_gui.core.boxes import Box, as_box
from ada_gui.core.errors import AdaError
from ada_gui.labels.decisions import (
    ACCEPTED,
    CLASS_LIST,
    CORRECTED,
    DRAWN,
    IN_BULK,
    REJECTED,
    Changes,
    Decision,
    LabelledBox,
    Target,
    decision_between,
)

if TYPE_CHECKING:  # The window loads this module at start-up, and a review needs the formats.
    from ada_gui.labels.review import Review


def _rounded(box: Box) -> Box:
    x1, y1, x2, y2 = (round(side, 2) for side in as_box(box))
    return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)


def _put(review: "Review", boxes: Mapping[int, LabelledBox | None]) -> Changes:
    """A box that is put back as it was read has no decision. One that is edited again keeps its finding."""
    changes = {}
    for key, box in boxes.items():
        target, read = Target("box", key), review.as_read(key)
        if box != review.as_decided(key):
            earlier = review.decisions.get(target)
            finding = earlier.finding if earlier and earlier.edits else "" if read else DRAWN
            if finding in (ACCEPTED, CORRECTED, IN_BULK):
                finding = CORRECTED if box else REJECTED
            withdrawn = box == read and (read is not None or finding == DRAWN)
            changes[target] = None if withdrawn else decision_between(read, box, finding)
    return changes


def add_boxes(
    review: "Review", image: int, boxes: Iterable[Box], names: Iterable[str], origin: str = DRAWN
) -> Changes:
    new = [LabelledBox(name, _rounded(box)) for name, box in zip(names, boxes, strict=True)]
    return {Target("box", review.new_key(image, *box)): decision_between(None, box, origin) for box in new}


def move_boxes(review: "Review", boxes: Mapping[int, Box]) -> Changes:
    now = ((int(key), review.as_decided(int(key)), as_box(box)) for key, box in boxes.items())
    return _put(
        review, {key: old._replace(box=_rounded(box)) for key, old, box in now if old and old.box != box}
    )


def relabel_boxes(review: "Review", keys: Iterable[int], name: str) -> Changes:
    now = ((key, review.as_decided(key)) for key in map(int, keys))
    return _put(review, {key: old._replace(label=name) for key, old in now if old})


def delete_boxes(review: "Review", keys: Iterable[int]) -> Changes:
    return _put(review, dict.fromkeys(map(int, keys)))


def revert_image(review: "Review", image: int) -> Changes:
    """Back to the source's boxes."""
    edited = (target for target, decision in review.decisions.items() if decision.edits)
    return {
        target: None for target in edited if target.type == "box" and review.targets.image_of(target) == image
    }


def add_class(review: "Review", name: str) -> Changes:
    return _arrange(review, [*review.class_list.names, _unused(review, name)])


def start_classes(review: "Review", names: Sequence[str]) -> Changes:
    """For a dataset that has none."""
    return _arrange(review, names)


def rename_class(review: "Review", old: str, new: str) -> Changes:
    new = _unused(review, new)
    return _arrange(review, [new if name == old else name for name in review.class_list.names], {old: new})


def merge_classes(review: "Review", names: Iterable[str], into: str | None) -> Changes:
    """These classes leave the list. Their boxes go to another one, or are deleted if that is None."""
    gone = {name: into for name in names if name != into}
    return _arrange(review, [name for name in review.class_list.names if name not in gone], gone)


def reorder_classes(review: "Review", names: Sequence[str]) -> Changes:
    assert sorted(names) == sorted(review.class_list.names)
    return _arrange(review, names)


def _unused(review: "Review", name: str) -> str:
    name = name.strip()
    if not name or not name.isprintable():
        raise AdaError("A class needs a name, on one line.")
    if name in review.class_list.names:
        raise AdaError(f"There is already a class called “{name}”. Choose another name, or merge the two.")
    return name


def _arrange(review: "Review", names: Sequence[str], becomes: Mapping[str, str | None] = {}) -> Changes:
    """One decision holds the whole list. The others speak of classes by name, and so are rewritten."""
    classes, source = review.class_list, review.dataset.classes

    def now(name: str | None) -> str | None:
        name = classes.merged.get(name, name) if name is not None else None
        return becomes.get(name, name) if name is not None else None

    earlier = dict((review.decisions.get(CLASS_LIST) or Decision("arrange")).renamed)
    were = {name: name for name in becomes} | earlier | dict(zip(source, classes.of_source, strict=True))
    # Of several classes that became one, the first gives it its id: so those that are merged now go last.
    order = sorted(
        were, key=lambda name: (were[name] in becomes, name not in earlier, [*earlier, name].index(name))
    )
    renamed = tuple(
        (name, now(were[name]))
        for name in order
        if now(were[name]) != name and (name in source or name not in names)
    )
    changes: dict[Target, Decision | None] = {}
    for target, decision in review.decisions.items():
        if decision.action == "merge":
            changes[target] = Decision("keep", finding=decision.finding)
        elif decision.action in ("finish", "search"):
            if (sought := tuple(filter(None, map(now, decision.classes)))) != decision.classes:
                changes[target] = replace(decision, classes=sought)
        elif decision.label and (name := now(decision.label)) != decision.label:
            gone = Decision("keep" if decision.action == "add" else "delete", finding=decision.finding)
            changes[target] = gone if name is None else replace(decision, label=name)
    as_read = tuple(names) == source and not any(name in source for name, _ in renamed)
    arranged = Decision("arrange", classes=tuple(dict.fromkeys(names)), renamed=renamed)
    return changes | {CLASS_LIST: None if as_read else arranged}
