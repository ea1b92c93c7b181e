"""Cold detection of twenty classes, decoding included, beside a bare DINOv2-S pass and DETR-R50."""

import os
import tempfile
from collections.abc import Callable
from functools import partial

import timm
import torch
from PIL import Image
from transformers import DetrForObjectDetection, DetrImageProcessor

import ada_gui as ada
from ada_gui.core.cache import cache_sizes, clear_cache
from ada_gui.core.recipe import DINOV2
from benchmarks.timing import best_of, data_parser, print_table

DETR = "facebook/detr-resnet-50"
DETR_SHORT_SIDE = 600
"""Less than its usual 800, which makes it faster."""


def detr(paths: list[str]) -> Callable[[], None]:
    processor = DetrImageProcessor.from_pretrained(
        DETR, size={"shortest_edge": DETR_SHORT_SIDE, "longest_edge": 1333}
    )
    network = DetrForObjectDetection.from_pretrained(DETR, use_kernels=False).eval()

    def detect() -> None:
        for path in paths:
            picture = Image.open(path).convert("RGB")
            outputs = network(**processor(images=picture, return_tensors="pt"))
            processor.post_process_object_detection(outputs, target_sizes=[picture.size[::-1]])

    return detect


@torch.inference_mode()
def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--images", type=int, default=20)
    args = parser.parse_args()
    dataset, model = (
        ada.open_dataset(args.data / "voc", split="test").subset(range(args.images)),
        ada.starter_model(),
    )
    backbone, batch = (
        timm.create_model(DINOV2, pretrained=True, dynamic_img_size=True).eval(),
        torch.rand(1, 3, 294, 392),
    )

    def cold() -> None:
        clear_cache()
        ada.predict(model, dataset)

    with tempfile.TemporaryDirectory() as os.environ["ADA_CACHE_DIR"]:
        runs = {
            "ADA, cold": cold,
            "ADA, features cached": partial(ada.predict, model, dataset),
            "bare DINOv2-S, 588 patches": lambda: [backbone.forward_features(batch) for _ in dataset.images],
            "DETR-R50": detr([image.path for image in dataset.images]),
        }
        times = {name: best_of(run, 2) / args.images for name, run in runs.items()}
        cached = sum(cache_sizes().values()) // args.images
    bare = times["bare DINOv2-S, 588 patches"]
    print_table(
        ("", "ms an image", "× bare"), [(name, 1e3 * time, time / bare) for name, time in times.items()]
    )
    print(f"The cache takes {cached:,} bytes an image.")


if __name__ == "__main__":
    main()
