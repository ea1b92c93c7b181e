"""Decoding a million superpixels, beside numpy's argmax and rankseg; with --drives, accuracy on CamVid."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.special import softmax

from ada_gui.core.arrays import Indices, Matrix
from ada_gui.solver.segment import decode, expected_iou, surrogate_gain
from ada_gui.workflows import segment
from benchmarks.timing import best_of, data_parser, print_table

SUPERPIXELS, CLASSES = 1_000_000, 21


def make_corpus(rng: np.random.Generator) -> tuple[Matrix, Indices]:
    """True labels with a background as dominant as VOC's, and the exact posterior of noisy evidence."""
    prior = np.r_[0.7, 0.3 * rng.dirichlet(np.full(CLASSES - 1, 3.0))]
    truth, signal = rng.choice(CLASSES, SUPERPIXELS, p=prior), 2.5
    evidence = rng.standard_normal((SUPERPIXELS, CLASSES), np.float32)
    evidence[np.arange(SUPERPIXELS), truth] += signal
    return softmax(signal * evidence + np.log(prior, dtype=np.float32), axis=1), truth


def decoding_speed() -> None:
    import torch
    from rankseg import RankSEG

    rng = np.random.default_rng(0)
    q, truth = make_corpus(rng)
    # rankseg decodes picture by picture and knows no areas, so it gets the corpus as one picture of pixels.
    picture, peer = torch.from_numpy(q.T.copy())[None], RankSEG(metric="IoU", output_mode="multiclass")
    areas = rng.lognormal(5, 1, SUPERPIXELS)
    runs: dict[str, Callable[[], Indices]] = {
        "numpy argmax": lambda: q.argmax(axis=1),
        "best": lambda: decode(q).labels,
        "greedy": lambda: decode(q, decoder="greedy").labels,
        "rankseg (RMA)": lambda: peer.predict(picture)[0].numpy(),
        "best, with unequal areas": lambda: decode(q, areas).labels,
    }
    certain, rows, unit = np.eye(CLASSES, dtype=np.float32)[truth], [], best_of(runs["numpy argmax"])
    for name, run in runs.items():
        labels, weights = run(), areas if "areas" in name else None
        seconds = unit if name == "numpy argmax" else best_of(run, 2)
        gain, iou = surrogate_gain(q, labels, weights), expected_iou(certain, labels, weights).mean()
        rows.append([name, seconds, seconds / unit, f"{100 * gain:.3f}", f"{100 * iou:.2f}"])
    print_table(["decoder", "seconds", "argmax passes", "surrogate gain", "true mean IoU"], rows)


def unseen_drives(camvid: Path) -> None:
    """Train on two of the training split's drives and score the third, for each of the three."""
    data, rows = segment.open_masks(camvid / "train"), []
    drives = np.array([image.name.partition("_")[0] for image in data.images])
    for drive in np.unique(drives):
        train, test = (
            data.subset(np.flatnonzero(part).tolist()) for part in (drives != drive, drives == drive)
        )
        model = segment.train_segmenter(train, segment.TrainOptions(void=(11,)))
        scores = segment.score(segment.segment(model, test)).decoders
        interval = " to ".join(f"{100 * end:+.2f}" for end in scores["best"].interval or ())
        figures = [f"{100 * one.mean_iou:.2f}" for one in scores.values()]
        rows.append([drive, len(train), len(test), *figures, interval])
    print_table(["drive", "trained on", "scored on", "map", "greedy", "best", "best - map, 95%"], rows)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--drives", action="store_true", help="leave one CamVid drive out (minutes)")
    args = parser.parse_args()
    if args.drives:
        unseen_drives(args.data / "camvid")
    else:
        decoding_speed()


if __name__ == "__main__":
    main()
