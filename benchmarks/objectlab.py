"""The audit's peer: cleanlab's ObjectLab at its defaults, with its box scores written as ADA's findings."""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from cleanlab.object_detection import rank

import ada_gui as ada
from ada_gui.core.boxes import to_xywh


def objectlab(dataset: ada.Dataset, found: ada.Detections) -> list[dict[str, Any]]:
    annotations, images = dataset.annotations, range(len(dataset.images))
    labels = [
        {"bboxes": annotations.boxes[rows].astype(np.float32), "labels": annotations.label[rows]}
        for rows in map(dataset.rows_of, images)
    ]
    # cleanlab takes each image's detections class by class, and answers in that order.
    ordered = [rows[np.argsort(found.label[rows], kind="stable")] for rows in map(found.rows_of, images)]
    table = np.c_[found.boxes, found.scores]
    predictions = [
        [table[rows[found.label[rows] == label]] for label in range(len(dataset.classes))] for rows in ordered
    ]
    findings = []
    for kind, scorer in (
        ("misplaced", rank.compute_badloc_box_scores),
        ("wrong_class", rank.compute_swap_box_scores),
        ("missing", rank.compute_overlooked_box_scores),
    ):
        source = found if kind == "missing" else annotations
        for image, qualities in enumerate(scorer(labels=labels, predictions=predictions)):
            rows = ordered[image] if kind == "missing" else dataset.rows_of(image)
            findings += [
                {
                    "image_id": dataset.images[image].id,
                    "annotation_id": None if kind == "missing" else int(annotations.ids[row]),
                    "kind": kind,
                    "score": 1 - float(quality),
                    "bbox": to_xywh(source.boxes[row]).tolist(),
                    "category_id": dataset.class_ids[source.label[row]],
                }
                for row, quality in zip(rows, qualities, strict=False)
                if np.isfinite(quality)
            ]
    return findings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("labels", "detections", "findings"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    dataset = ada.open_dataset(args.labels)
    args.findings.write_text(json.dumps(objectlab(dataset, ada.read_detections(args.detections, dataset))))


if __name__ == "__main__":
    main()
