"""Planted copies, found by ADA and by imagededup; and grouping and searching at scale."""

import os
import resource
import tempfile
import time
from collections import Counter
from pathlib import Path

import imagededup.methods
import numpy as np

import ada_gui as ada
from ada_gui.core.dataset import Image
from ada_gui.core.progress import silent
from ada_gui.core.signatures import KEYPOINTS, Signatures, blank_signatures
from ada_gui.workflows.copies import Links
from ada_gui.workflows.copies.matching import find_matches
from ada_gui.workflows.copies.signing import signatures_of
from ada_gui.workflows.similar import DIMENSIONS, Appearances
from benchmarks.planted_copies import plant
from benchmarks.timing import best_of, data_parser, print_table

FIELD = ("aerial-cars", "aquarium", "crowds", "football", "pcb", "thermal")
DATASETS = {"voc": "voc", "bccd": "bccd", **{name: f"field/{name}/labels.json" for name in FIELD}}
ORIGINALS, COPIES = 100, 50
HASHES = ("PHash", "DHash", "AHash", "WHash")
PRECISION = 0.97
MANY_PICTURES, MANY_BOXES = 100_000, 800_000


def hash_distances(images: list[Image], name: str) -> np.ndarray:
    hasher = getattr(imagededup.methods, name)(verbose=False)
    codes = np.array([int(hasher.encode_image(image.path), 16) for image in images], np.uint64)
    return np.bitwise_count(codes[:, None] ^ codes)


def cnn_distances(images: list[Image]) -> np.ndarray:
    network = imagededup.methods.CNN(verbose=False)
    vectors = np.vstack([network.encode_image(image.path) for image in images])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return 1 - vectors @ vectors.T


def best_recall(distances: np.ndarray, true: np.ndarray) -> float:
    """At whichever threshold suits this dataset best, while it keeps the precision."""
    joined = (distances <= limit for limit in np.unique(distances[true]))
    return max((each[true].mean() for each in joined if true[each].mean() >= PRECISION), default=0.0)


def accuracy(data: Path, folder: Path, cnn: bool) -> tuple[list[Image], list[tuple[Image, Image]]]:
    """Returns the pictures, and each planted pair."""
    rows, missed, seconds, everything, pairs = [], Counter[str](), Counter[str](), [], []
    for name, path in DATASETS.items():
        images = ada.open_dataset(data / path).images
        originals = [
            images[i] for i in np.sort(np.random.default_rng(1).permutation(len(images))[:ORIGINALS])
        ]
        (folder / name).mkdir()
        planted = plant(originals, COPIES, folder / name)
        images, start = [*originals, *(copy for *_, copy in planted)], time.process_time()
        links = Links(images)
        copies = links.copies
        seconds["ADA"] += time.process_time() - start
        truth = links.identical[np.r_[: len(originals), [index for index, *_ in planted]]]
        upper = np.triu_indices(len(images), 1)
        true, joined = ((each[:, None] == each)[upper] for each in (truth, copies))
        lost = [
            how for at, (index, how, _) in enumerate(planted) if copies[index] != copies[len(originals) + at]
        ]
        missed.update(lost)
        row = [name, int(true.sum()), joined[true].mean(), true[joined].mean()]
        for peer in (*HASHES, *["CNN"] * cnn):
            start = time.process_time()
            distances = cnn_distances(images) if peer == "CNN" else hash_distances(images, peer)
            seconds[peer] += time.process_time() - start
            row.append(float(best_recall(distances[upper], true)))
        rows.append(row)
        everything += images
        pairs += [(originals[index], copy) for index, _, copy in planted]
    print_table(["", "Pairs", "ADA's recall", "Its precision", *HASHES, *["CNN"] * cnn], rows)
    print(f"ADA's misses: {dict(missed)}\n")
    print_table(
        ["", "CPU ms a picture"], [(name, 1000 * each / len(everything)) for name, each in seconds.items()]
    )
    return everything, pairs


def made_up(real: Signatures, count: int) -> Signatures:
    """Unrelated pictures: real keypoints drawn at random, each with an eighth of its bits flipped."""
    rng, signatures = np.random.default_rng(0), blank_signatures(count, KEYPOINTS)
    pool = real["keypoints"][real["keypoints"]["size"] > 0]
    for part in np.array_split(signatures, 100):
        part["keypoints"] = rng.choice(pool, part["keypoints"].shape)
        for word in ("even", "odd"):
            noise = rng.integers(0, 1 << 64, (3, *part["keypoints"].shape), np.uint64)
            part["keypoints"][word] ^= np.bitwise_and.reduce(noise)
    return signatures


def scale(images: list[Image], pairs: list[tuple[Image, Image]]) -> None:
    start = time.process_time()
    real = signatures_of(images)
    reading = (time.process_time() - start) * MANY_PICTURES / len(images)
    signatures = made_up(real, MANY_PICTURES)
    signatures[: 2 * len(pairs)] = signatures_of([image for pair in pairs for image in pair])
    start = time.process_time()
    matches = find_matches(signatures, signatures, silent)
    matching, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    one, other = matches.pairs[matches.close].T
    found = np.count_nonzero((one // 2 == other // 2) & (other < 2 * len(pairs)))
    vectors = np.random.default_rng(0).standard_normal((MANY_BOXES, DIMENSIONS), np.float32)
    known = Appearances(ada.open_dataset(ada.resource("sample")), vectors, vectors[:0], ada.FAST, vectors[:0])
    print_table(
        ["", "Result"],
        [
            (
                f"reading {MANY_PICTURES:,} cached signatures, from the rate on {len(images):,}",
                f"{reading:.0f} s",
            ),
            (f"matching {MANY_PICTURES:,} signatures", f"{matching:.0f} s, {peak:.2f} GB at the peak"),
            ("planted pairs that reach the check of their pixels", f"{found} of {len(pairs)}"),
            (
                f"a search among {MANY_BOXES:,} boxes",
                f"{1000 * best_of(lambda: known.similar_boxes(7)):.0f} ms",
            ),
        ],
    )


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument(
        "--cnn", action="store_true", help="also run imagededup's CNN, which downloads weights"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ADA_CACHE_DIR"] = folder
        Links(ada.open_dataset(ada.resource("sample")).images)  # Compiling is not timed.
        scale(*accuracy(args.data, Path(folder), args.cnn))


if __name__ == "__main__":
    main()
