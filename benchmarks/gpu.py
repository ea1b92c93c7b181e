"""A GPU beside the same machine's CPU: how fast each workflow is, and whether the results agree.

The peer for extraction is the usual loop over timm's model: a DataLoader, batches of 32, half precision.
"""

import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

import ada_gui as ada
from ada_gui.core.boxes import iou
from ada_gui.core.cache import clear_cache
from ada_gui.core.recipe import DINOV2
from ada_gui.vision.device import best_device, half_precision
from ada_gui.vision.patch_store import PatchStore
from ada_gui.workflows import segment
from benchmarks.timing import data_parser, print_table

COMPARED_MAPS = 50
CONFIDENT = 0.5


@dataclass
class Run:
    seconds: dict[str, float]
    scores: dict[str, float]
    maps: list[np.ndarray]
    detections: ada.Detections


def usual_loop(paths: list[str]) -> Callable[[], None]:
    """Every photo is squeezed to one shape of 588 patches, and nothing is saved."""
    import timm
    from torchvision import datasets, transforms

    network = timm.create_model(DINOV2, pretrained=True, dynamic_img_size=True).eval().to(best_device())
    tensor = transforms.Compose([transforms.Resize((294, 392)), transforms.ToTensor()])

    def collate(batch: list[str]) -> torch.Tensor:
        return torch.stack([tensor(datasets.folder.pil_loader(path)) for path in batch])

    @torch.inference_mode()
    def run() -> None:
        loader = torch.utils.data.DataLoader(
            paths, 32, num_workers=8, collate_fn=collate, pin_memory=True, multiprocessing_context="fork"
        )
        for batch in loader:
            with half_precision():
                network.forward_features(batch.to(best_device(), non_blocking=True)).cpu()

    return run


def mean_ap(dataset: ada.Dataset, **source: Any) -> float:
    return 100 * ada.evaluate(dataset, **source).coco["AP50"]


def run_on(device: str, data: Path, cache: str) -> Run:
    os.environ.update(ADA_DEVICE=device, ADA_CACHE_DIR=cache)
    test, bccd = ada.open_dataset(data / "voc", split="test"), ada.open_dataset(data / "bccd")
    streets, seconds = segment.open_masks(data / "camvid" / "val"), {}

    def timed(name: str, run: Callable[[], Any]) -> Any:
        start, result = time.perf_counter(), run()
        seconds[name] = time.perf_counter() - start
        print(f"{device}: {name} took {seconds[name]:.1f} s", flush=True)
        return result

    ada.predict(ada.starter_model(), test.subset(range(2)))
    clear_cache()
    timed("extract 600 photos", lambda: ada.prepare(test))
    if device != "cpu":
        loop = usual_loop([image.path for image in test.images])
        loop()
        timed("the usual loop over them", loop)
    detections = timed("detect in them, cached", lambda: ada.predict(ada.starter_model(), test))
    ada.prepare(bccd)
    model = timed("train on bccd, cached", lambda: ada.train(bccd))
    audit = timed("audit bccd, cached", lambda: ada.audit(bccd))
    options = segment.TrainOptions(void=(11,))
    segmenter = timed("train on camvid/val, cold", lambda: segment.train_segmenter(streets, options))
    scores = {
        "AP50 of the starter on voc": mean_ap(test, detections=detections),
        "AP50 on bccd": mean_ap(bccd, model=model),
        "findings queued on bccd": len(audit.queue()),
        "held-out IoU on camvid/val": 100 * (segmenter.about.tuning.map_iou or 0),
    }
    return Run(seconds, scores, list(map(PatchStore(ada.FAST).load, test.images[:COMPARED_MAPS])), detections)


def agreement(cpu: Run, gpu: Run) -> list[tuple[str, float]]:
    first, second = (np.concatenate([m.reshape(-1, m.shape[-1]) for m in run.maps]) for run in (cpu, gpu))
    cosines = (first * second).sum(1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)
    ours, theirs, overlaps, shifts = cpu.detections, gpu.detections, [], []
    for row in np.flatnonzero(ours.scores >= CONFIDENT):
        rivals = np.flatnonzero((theirs.image == ours.image[row]) & (theirs.label == ours.label[row]))
        overlap = iou(ours.boxes[[row]], theirs.boxes[rivals])[0]
        overlaps.append(overlap.max())
        shifts.append(abs(theirs.scores[rivals[overlap.argmax()]] - ours.scores[row]))
    return [
        ("cosine of cached patches, mean", float(cosines.mean())),
        ("cosine of cached patches, least", float(cosines.min())),
        ("confident detections", len(overlaps)),
        ("their IoU with the GPU's, median", float(np.median(overlaps))),
        ("the share above IoU 0.9", float(np.mean(np.array(overlaps) > 0.9))),
        ("their change of score, mean", float(np.mean(shifts))),
    ]


def main() -> None:
    data = data_parser(__doc__).parse_args().data
    if best_device().type == "cpu":
        print("There is no GPU to measure.\n")
        return
    runs = []
    for device in (str(best_device()), "cpu"):
        with (
            tempfile.TemporaryDirectory() as cache,
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh,
        ):
            runs.append(fresh.submit(run_on, device, data, cache).result())
    gpu, cpu = runs
    print_table(("seconds", "GPU", "CPU"), [(k, v, cpu.seconds.get(k, "")) for k, v in gpu.seconds.items()])
    print_table(("", "GPU", "CPU"), [(name, score, cpu.scores[name]) for name, score in gpu.scores.items()])
    print_table(("agreement", ""), agreement(cpu, gpu))


if __name__ == "__main__":
    main()
