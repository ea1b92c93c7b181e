"""A scorecard as JSON, CSV and text."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ada_gui.core.dataset import Dataset
from ada_gui.core.errors import AdaError
from ada_gui.core.files import write_bytes
from ada_gui.core.spreadsheet import write_csv
from ada_gui.formats.sources import check_output
from ada_gui.solver.metrics import COCO_NAMES, class_mean
from ada_gui.workflows.evaluate.evaluation import IOU_STEPS
from ada_gui.workflows.evaluate.scorecard import VERDICTS, Scorecard, percent, term

ALL_CLASSES = "all classes"


def summary(card: Scorecard) -> dict[str, Any]:
    """Every figure, ready for JSON: in 0..1, and None where there is nothing to measure."""
    evaluation, run = card.evaluation, card.evaluation.run
    classes, wanted = run.dataset.classes, evaluation.matching.wanted
    counts, confusion = card.diagnosis.counts().sum(axis=1), card.diagnosis.confusion()
    names = [*classes, None]
    return _plain(
        {
            "run": run.name,
            "dataset": str(run.dataset.source),
            "scope": run.scope,
            "images": len(run.dataset.images),
            "annotations": wanted.sum(),
            "detections": len(run.detections),
            "unmatched": run.detections.unmatched,
            "notes": evaluation.notes,
            "decoder": next(iter(run.localized), None),
            "iou": card.iou,
            "min_score": card.min_score,
            "overall": card.overall,
            "coco": evaluation.coco,
            "best_f1": dict(zip(("min_score", "f1"), card.best_f1, strict=True)),
            "errors": {
                kind.name.lower(): {"count": counts[kind], "ap_gain": gain}
                for kind, gain in card.error_costs.items()
            },
            "classes": {
                name: {"annotations": wanted[label]}
                | {key: each[label] for key, each in card.per_class.items()}
                for label, name in enumerate(classes)
            },
            "by_iou": {"iou": list(IOU_STEPS)}
            | {key: list(class_mean(each)) for key, each in evaluation.by_iou.items()},
            "confusion": [
                {"annotated": names[row], "detected": names[column], "count": confusion[row, column]}
                for row, column in np.argwhere(confusion)
            ],
        }
    )


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_plain(each) for each in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and math.isnan(value) else value


def check_destination(path: Path, dataset: Dataset, *inputs: Path | None) -> None:
    check_output(path, dataset, *inputs)
    if path.suffix.lower() not in (".json", ".csv"):
        raise AdaError(f"{path}: results are saved as JSON or CSV. End the name with .json or .csv.")


def save_scorecards(cards: Sequence[Scorecard], path: Path) -> None:
    """JSON holds everything, as a list for several runs; CSV has a row for each run and class."""
    check_destination(path, cards[0].evaluation.dataset)
    if path.suffix.lower() == ".json":
        summaries = [summary(card) for card in cards]
        document = msgspec.json.encode(summaries if len(cards) > 1 else summaries[0])
        write_bytes(path, msgspec.json.format(document) + b"\n")
        return
    keys = max((list(card.per_class) for card in cards), key=len)
    rows: list[list[object]] = [["run", "class", "annotations", "iou", "min_score", *keys, *COCO_NAMES[1:]]]
    for card in cards:
        coco = card.evaluation.coco_scores.per_class[1:]
        cocos = [class_mean(coco).tolist(), *coco.T.tolist()]
        for (name, count, figures), others in zip(_class_rows(card), cocos, strict=True):
            start = [card.evaluation.run.name, name, count, card.iou, card.min_score]
            rows.append([*start, *map(figures.get, keys), *others])
    write_csv(path, rows)


def _class_rows(card: Scorecard) -> list[tuple[str, int, dict[str, float]]]:
    wanted = card.evaluation.matching.wanted.tolist()
    return [(ALL_CLASSES, sum(wanted), card.overall)] + [
        (name, wanted[label], {key: float(each[label]) for key, each in card.per_class.items()})
        for label, name in enumerate(card.evaluation.dataset.classes)
    ]


def as_text(card: Scorecard) -> str:
    """The report that `ada evaluate` prints."""
    evaluation, run = card.evaluation, card.evaluation.run
    overall, *classes = _class_rows(card)
    table = [["Class", "Boxes", *(term(key).title for key in card.per_class)]]
    table += [
        [name, f"{count:,}", *map(percent, figures.values())]
        for name, count, figures in [*classes, overall]
        if not all(map(math.isnan, figures.values()))
    ]
    counts = card.diagnosis.counts().sum(axis=1)
    errors = [["Error", "Count", "AP gained if mended"]]
    errors += [
        [VERDICTS[kind].title, f"{counts[kind]:,}", percent(gain)] for kind, gain in card.error_costs.items()
    ]
    settings = (
        f"In percent. VOC07 AP and AP are at IoU {card.iou:g}; "
        f"precision, recall, F1 and the counts also need a score of {card.min_score:g}."
    )
    if run.localized:
        settings += (
            f"\nTop-1 uses the model's decoder, {next(iter(run.localized))}; Top-1 f uses the paper's."
        )
    score, f1 = card.best_f1
    parts = [
        f"{run.name} on {run.dataset.source}\n{run.scope}\n{settings}",
        f"mAP50 {percent(evaluation.coco['AP50'])}, mAP50-95 {percent(evaluation.coco['AP'])} (COCO)",
        _aligned(table),
        _aligned([["COCO", *COCO_NAMES], ["", *map(percent, evaluation.coco.values())]]),
        _aligned(errors),
        "" if math.isnan(f1) else f"The best F1 on these images, {percent(f1)}, is at score {score:.4g}.",
        "\n".join(f"Note: {note}" for note in evaluation.notes),
    ]
    return "\n\n".join(filter(None, parts))


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in rows)
