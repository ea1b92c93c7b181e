"""Training and audit from the cache as the dataset grows: time and peak memory.

voc's pictures are repeated under new identities, with links to their cache entries.
"""

import multiprocessing
import os
import resource
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

import ada_gui as ada
from ada_gui.core.dataset import Annotations
from ada_gui.vision.patch_store import PatchStore
from benchmarks.timing import data_parser, print_table


def repeated(voc: ada.Dataset, count: int, folder: Path) -> ada.Dataset:
    """`count` distinct pictures, all of them in a cache under the folder."""
    shelf, originals = PatchStore(ada.FAST).shelf, np.arange(count) % len(voc.images)
    entries = [shelf.path(image) for image in voc.images]
    os.environ["ADA_CACHE_DIR"] = str(folder)
    images = []
    for index, original in enumerate(originals):
        source, path = voc.images[original], folder / f"{index}.jpg"
        # Decoders ignore what follows a JPEG's end, but it makes the file another one.
        path.write_bytes(Path(source.path).read_bytes() + str(index).encode())
        images.append(msgspec.structs.replace(source, id=index, path=str(path)))
        shelf.path(images[-1]).parent.mkdir(parents=True, exist_ok=True)
        shelf.path(images[-1]).symlink_to(entries[original])
    rows = [voc.rows_of(original) for original in originals]
    copied = voc.annotations.take(np.concatenate(rows))
    annotations = Annotations.of(
        np.repeat(np.arange(count), list(map(len, rows))), copied.label, copied.boxes
    )
    return replace(
        voc, images=images, splits={}, annotations=replace(annotations, difficult=copied.difficult)
    )


def measure(data: Path, workflow: str, count: int) -> tuple[float, float]:
    voc = ada.prepare(ada.open_dataset(data / "voc"))
    with tempfile.TemporaryDirectory() as folder:
        dataset, start = repeated(voc, count, Path(folder)), time.perf_counter()
        if workflow == "train":
            ada.train(dataset, ada.TrainOptions(holdout=0))
        else:
            ada.audit(dataset)
        return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--images", type=int, nargs="+", default=[2500, 25000])
    parser.add_argument("--only", choices=("train", "audit"))
    args, rows = parser.parse_args(), []
    for workflow in [args.only] if args.only else ["train", "audit"]:
        for count in args.images:
            with multiprocessing.get_context("spawn").Pool(1) as fresh:
                rows.append((workflow, count, *fresh.apply(measure, (args.data, workflow, count))))
    print_table(("", "images", "seconds", "peak GB"), rows)


if __name__ == "__main__":
    main()
