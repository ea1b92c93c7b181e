"""What comes of a decoded corpus: its masks as files, and its scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ada_gui.core.arrays import Matrix
from ada_gui.core.errors import AdaError
from ada_gui.core.files import atomic_folder
from ada_gui.core.masks import true_areas
from ada_gui.core.progress import Progress, Step, silent, track
from ada_gui.formats.masks.folders import write_labels
from ada_gui.solver.segment import DECODERS, Decoder
from ada_gui.solver.segment.scores import (
    FlipCurve,
    Reliability,
    flip_curve,
    mean_iou,
    overlaps,
    paired_differences,
    reliability,
)
from ada_gui.workflows.segment.corpus import Corpus


def export_masks(
    corpus: Corpus, out: str | Path, decoder: Decoder = "best", *, progress: Progress = silent
) -> None:
    """One index PNG for each picture, in a new or empty folder that appears only when it is complete."""
    progress(Step("Decoding"))
    with atomic_folder(Path(out)) as folder:
        for index, image in enumerate(track(corpus.data.images, "Writing masks", progress)):
            write_labels(folder / f"{image.id}.png", corpus.labels(index, decoder), corpus.legend)


@dataclass(frozen=True, eq=False)
class DecoderScore:
    curve: FlipCurve
    pictures: Matrix
    """(pictures, 2, classes) true intersections and unions; zero for a picture without a mask."""
    interval: tuple[float, float] | None
    """Of the mean IoU less MAP's: 95% of paired resamplings of the pictures. None with under two masks."""

    @property
    def mean_iou(self) -> float:
        return self.mean_iou_of(slice(None))

    def mean_iou_of(self, pictures: slice) -> float:
        return float(mean_iou(self.pictures[pictures].sum(axis=0)))


@dataclass(frozen=True, eq=False)
class Scores:
    corpus: Corpus
    decoders: Mapping[Decoder, DecoderScore]
    reliability: Reliability | None
    """None without masks."""

    def as_json(self) -> dict[str, Any]:
        corpus = self.corpus
        if self.reliability is None:
            raise AdaError(f"{corpus.data.source}: no mask has a labelled pixel to score against.")
        decoders = {
            name: {
                "mean_iou": one.mean_iou,
                "interval_over_map": one.interval,
                "surrogate_gain": corpus.decoding(name).gain,
                "flips": int(one.curve.flips[-1]),
                "iou": [None if math.isnan(iou) else iou for iou in one.curve.iou[-1].tolist()],
                "curve": {
                    "flips": one.curve.flips.tolist(),
                    "surrogate_gain": one.curve.gain.tolist(),
                    "mean_iou": one.curve.mean_iou.tolist(),
                },
            }
            for name, one in self.decoders.items()
        }
        return {
            "pictures": len(corpus.data.labelled()),
            "classes": corpus.legend.names,
            "calibration_error": self.reliability.error,
            "tuning": asdict(corpus.tuning),
            "decoders": decoders,
        }


def score(corpus: Corpus, decoders: Sequence[Decoder] = DECODERS, *, progress: Progress = silent) -> Scores:
    """Decode, and compare with whatever masks the corpus has."""
    names: list[Decoder] = list(dict.fromkeys(["map", *decoders]))
    decodings = [corpus.decoding(name) for name in track(names, "Decoding", progress)]
    classes, masked = len(corpus.legend), [index for index, mask in enumerate(corpus.data.masks) if mask]
    pictures = np.zeros((len(names), len(corpus.data), 2, classes))
    for index in track(masked, "Scoring", progress):
        (ids, rows, _), truth = corpus.regions(index), corpus.truth(index)
        assert truth is not None
        counts = true_areas(ids, truth, len(rows), classes)
        pictures[:, index] = [overlaps(counts, decoding.labels[rows]) for decoding in decodings]
    scores = {}
    for name, decoding, own in zip(
        track(names, "Tracing the flips", progress), decodings, pictures, strict=True
    ):
        interval = None
        if name != "map" and len(masked) > 1:
            interval = tuple(
                np.quantile(paired_differences(own[masked], pictures[0, masked]), [0.025, 0.975])
            )
        scores[name] = DecoderScore(
            flip_curve(corpus.probabilities, corpus.areas, corpus.counts, decoding), own, interval
        )
    return Scores(
        corpus, scores, reliability(corpus.probabilities, corpus.counts) if corpus.counts.any() else None
    )
