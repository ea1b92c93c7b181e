"""Edits to a dataset, as a review makes them."""

from dataclasses import replace

import numpy as np

from ada_gui.core.dataset import Annotations


def moved(dataset, row, box):
    boxes = dataset.annotations.boxes.copy()
    boxes[row] = box
    return replace(dataset, annotations=replace(dataset.annotations, boxes=boxes))


def relabelled(dataset, row, label):
    labels = dataset.annotations.label.copy()
    labels[row] = label
    return replace(dataset, annotations=replace(dataset.annotations, label=labels))


def deleted(dataset, row):
    return replace(dataset, annotations=dataset.annotations.take(np.arange(len(dataset.annotations)) != row))


def added(dataset, image, box, label=0):
    old, new = dataset.annotations, Annotations.of([image], [label], [box])
    new = replace(new, ids=np.array([1000 + len(old)]))
    columns = ("ids", "image", "label", "boxes", "difficult", "crowd", "origin")
    joined = (np.concatenate([getattr(old, name), getattr(new, name)]) for name in columns)
    return replace(dataset, annotations=Annotations(*joined))


def with_classes(dataset, names):
    """`{new name: old name, or None for a new class}` in the new order. Others go, with their boxes."""
    ids = dict(zip(dataset.classes, dataset.class_ids, strict=True))
    olds = list(names.values())
    labels = np.array([olds.index(name) if name in olds else -1 for name in dataset.classes])
    rows = replace(dataset.annotations, label=labels[dataset.annotations.label])
    class_ids = tuple(ids.get(old, max(dataset.class_ids) + 50 + n) for n, old in enumerate(olds))
    return replace(dataset, classes=tuple(names), class_ids=class_ids, annotations=rows.take(rows.label >= 0))


def random_box(rng):
    corner = rng.uniform(0, [130, 60])
    return np.append(corner, corner + rng.uniform(6, [70, 40])).round(2)


def randomly_edited(dataset, seed):
    """Some of every kind of edit, on pictures of 200 by 100."""
    rng = np.random.default_rng([seed, 1])  # Not the stream that drew the boxes, or an edit would copy one.
    if rng.random() < 0.5:
        order = rng.permutation(dataset.classes).tolist()[: rng.integers(2, len(dataset.classes) + 1)]
        names = {(f"{name} é: 'x'" if rng.random() < 0.3 else name): name for name in order}
        dataset = with_classes(dataset, names | ({"no": None} if rng.random() < 0.5 else {}))
    for _ in range(rng.integers(1, 8)):
        kind, label = rng.integers(4), rng.integers(len(dataset.classes))
        if kind == 0 or len(dataset.annotations) < 2:
            dataset = added(dataset, rng.integers(len(dataset.images)), random_box(rng), label)
        else:
            row = rng.integers(len(dataset.annotations))
            edits = (
                moved(dataset, row, random_box(rng)),
                relabelled(dataset, row, label),
                deleted(dataset, row),
            )
            dataset = edits[kind - 1]
    return dataset
