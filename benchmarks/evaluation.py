"""The whole evaluation against pycocotools and hotcoco, from two JSON files to the figures.

The images are VOC's test split, repeated, with DETR's detections moved a little in each copy.
"""

import contextlib
import io
import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import hotcoco
import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from ada_gui.core.boxes import to_xywh
from ada_gui.core.dataset import Dataset
from ada_gui.core.detections import Detections
from ada_gui.formats import open_dataset, read_detections, stated_areas
from ada_gui.solver.metrics import class_mean, coco_scores, match
from ada_gui.workflows.evaluate import Scorecard, evaluate, summary
from benchmarks.timing import best_of, data_parser, print_table


def write_files(data: Path, folder: Path, images: int, per_image: int) -> tuple[Path, Path, int]:
    """COCO ground truth and results. `per_image` pads each image's detections with worse copies of them."""
    dataset, rng = open_dataset(data / "voc").split("test"), np.random.default_rng(0)
    detections, annotations = read_detections(data / "voc-test-detr.json", dataset), dataset.annotations
    truth: dict[str, list[dict[str, Any]]] = {"images": [], "annotations": []}
    truth["categories"] = [{"id": label + 1, "name": name} for label, name in enumerate(dataset.classes)]
    results = []
    for number in range(1, images + 1):
        index = number % len(dataset.images)
        image = dataset.images[index]
        size = {"width": image.width, "height": image.height}
        truth["images"].append({"id": number, "file_name": f"copy-{number}.jpg", **size})
        for row in dataset.rows_of(index):
            box = to_xywh(annotations.boxes[row]).tolist()
            truth["annotations"].append(
                {
                    "id": len(truth["annotations"]) + 1,
                    "image_id": number,
                    "bbox": box,
                    "area": box[2] * box[3],
                }
                | {"category_id": int(annotations.label[row]) + 1, "iscrowd": int(annotations.difficult[row])}
            )
        own = detections.rows_of(index)
        rows = np.resize(own, max(per_image, len(own))) if len(own) else own
        extra = np.arange(len(rows)) >= len(own)
        boxes = to_xywh(detections.boxes[rows]) * rng.lognormal(
            0, 0.01 + 0.2 * extra[:, None], (len(rows), 4)
        )
        scores = detections.scores[rows] * rng.uniform(0.99 * ~extra, 1 - 0.9 * extra)
        labels = (
            np.where(extra, rng.integers(len(dataset.classes), size=len(rows)), detections.label[rows]) + 1
        )
        results += [
            {"image_id": number, "category_id": label, "bbox": box, "score": score}
            for label, box, score in zip(
                labels.tolist(), boxes.round(2).tolist(), scores.round(4).tolist(), strict=True
            )
        ]
    paths = folder / "truth.json", folder / "results.json"
    for path, document in zip(paths, (truth, results), strict=True):
        path.write_text(json.dumps(document))
    return *paths, len(results)


def read_ours(truth: Path, results: Path) -> tuple[Dataset, Detections]:
    dataset = open_dataset(truth)
    return dataset, read_detections(results, dataset)


def everything(dataset: Dataset, detections: Detections) -> list[float]:
    return list(summary(Scorecard(evaluate(dataset, detections=detections)))["coco"].values())


def twelve_only(dataset: Dataset, detections: Detections) -> list[float]:
    matching = match(dataset.annotations, detections, len(dataset.classes))
    return list(class_mean(coco_scores(matching, stated_areas(dataset)).per_class))


def read_peer(coco: Any, truth: Path, results: Path) -> tuple[Any, Any]:
    annotations = coco(str(truth))
    return annotations, annotations.loadRes(str(results))


def score_peer(coco_eval: Any, annotations: Any, results: Any) -> list[float]:
    evaluation = coco_eval(annotations, results, "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return list(evaluation.stats)


def measure(read: Callable[[], Any], score: Callable[..., list[float]]) -> tuple[float, float, list[float]]:
    """Seconds to read, seconds to score, and COCO's twelve."""
    with contextlib.redirect_stdout(io.StringIO()):
        loaded, figures = read(), []
        return best_of(read, 2), best_of(lambda: figures.append(score(*loaded)), 2), figures[0]


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--images", type=int, default=5000)
    parser.add_argument("--per-image", type=int, default=0, help="pad to this many detections, as in 100")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        truth, results, count = write_files(args.data, Path(folder), args.images, args.per_image)
        tools: dict[str, tuple[Callable[..., Any], Callable[..., list[float]]]] = {
            "pycocotools": (partial(read_peer, COCO), partial(score_peer, COCOeval)),
            "hotcoco": (partial(read_peer, hotcoco.COCO), partial(score_peer, hotcoco.COCOeval)),
            "ADA, COCO's twelve only": (read_ours, twelve_only),
            "ADA, the whole evaluation": (read_ours, everything),
        }
        rows = {name: measure(partial(read, truth, results), score) for name, (read, score) in tools.items()}
    slow_read, slow_score, reference = rows["pycocotools"]
    print(f"{args.images:,} images, {count:,} detections; ratios are times faster than pycocotools\n")
    print_table(
        ["Tool", "Reading, s", "Scoring, s", "Ratio, scoring", "Ratio, both", "Largest difference"],
        [
            [
                *(name, read, score, slow_score / score, (slow_read + slow_score) / (read + score)),
                np.abs(np.subtract(figures, reference)).max(),
            ]
            for name, (read, score, figures) in rows.items()
        ],
    )


if __name__ == "__main__":
    main()
