"""Opening a large COCO file, beside pycocotools: time, peak memory, and the longest wait of another thread.

The file repeats the annotations of DATA/coco, with and without their polygons. Every measurement has a
process of its own, and leaves out the time to import.
"""

import contextlib
import io
import itertools
import json
import os
import resource
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from PIL import Image

from benchmarks.timing import data_parser, print_table

BOXES_PER_IMAGE = 8


def write_large_file(data: Path, path: Path, images: int, polygons: bool) -> None:
    source = json.loads((data / "coco" / "annotations" / "instances_val2017.json").read_text())
    by_id = {image["id"]: image for image in source["images"]}
    samples = source["annotations"]
    outlines = [json.dumps(sample["segmentation"], separators=(",", ":")) for sample in samples]
    with path.open("w") as file:
        records = [
            by_id[samples[n % len(samples)]["image_id"]]
            | {"id": n, "file_name": f"{n:012}.jpg", "width": 640, "height": 640}
            for n in range(images)
        ]
        file.write(f'{{"categories": {json.dumps(source["categories"])}, "images": {json.dumps(records)}')
        for n, sample in zip(
            range(images * BOXES_PER_IMAGE), itertools.cycle(range(len(samples))), strict=False
        ):
            record = samples[sample] | {"id": n + 1, "image_id": n % images}
            del record["segmentation"]
            outline = f'"segmentation": {outlines[sample]}, ' if polygons else ""
            file.write((", " if n else ', "annotations": [') + "{" + outline + json.dumps(record)[1:])
        file.write("]}")


def write_pictures(folder: Path, images: int) -> None:
    """Every picture is a file of its own for ADA to find, though most are links to a few blank ones."""
    folder.mkdir()
    for n in range(images):
        if n % 1000:
            os.link(folder / f"{n - 1:012}.jpg", folder / f"{n:012}.jpg")
        else:
            Image.new("RGB", (640, 640)).save(folder / f"{n:012}.jpg")


def loader(name: str) -> Callable[[str], int]:
    if name == "ADA":
        from ada_gui.formats import open_dataset

        return lambda path: len(open_dataset(path).annotations)
    from pycocotools.coco import COCO

    return lambda path: len(COCO(path).anns)


def measure(name: str, path: str) -> dict[str, float]:
    load, finished, longest = loader(name), threading.Event(), 0.0

    def watch() -> None:
        nonlocal longest
        before = time.perf_counter()
        while not finished.is_set():
            time.sleep(0.005)
            now = time.perf_counter()
            longest, before = max(longest, now - before), now

    watcher = threading.Thread(target=watch)
    watcher.start()
    start, cpu = time.perf_counter(), time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        boxes = load(path)
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu
    finished.set()
    watcher.join()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return {"boxes": boxes, "wall": wall, "cpu": cpu, "peak": peak, "wait": longest}


def in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument(
        "--polygons",
        action="store_true",
        help="also a file with polygons; pycocotools then needs 3 GB",
    )
    args = parser.parse_args()
    rows = []
    for polygons in (False, True) if args.polygons else (False,):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "large.json"
            in_new_process(write_large_file, args.data, path, args.images, polygons)
            write_pictures(Path(folder) / "images", args.images)
            label = f"{'polygons' if polygons else 'boxes'}, {path.stat().st_size >> 20} MB"
            results = {name: in_new_process(measure, name, str(path)) for name in ("pycocotools", "ADA")}
        for name, result in results.items():
            assert result["boxes"] == args.images * BOXES_PER_IMAGE
            speed = results["pycocotools"]["wall"] / result["wall"]
            rows.append(
                [
                    label,
                    name,
                    result["wall"],
                    result["cpu"],
                    speed,
                    round(result["peak"]),
                    round(1000 * result["wait"]),
                ]
            )
    print(f"{args.images:,} images, {args.images * BOXES_PER_IMAGE:,} boxes.", end=" ")
    print("Only ADA also finds the picture files and checks the boxes.\n")
    print_table(["File", "Reader", "Seconds", "CPU seconds", "Speed", "Peak MB", "Longest wait (ms)"], rows)


if __name__ == "__main__":
    main()
