"""Semantic segmentation, decoded for corpus-level IoU."""

from typing import TYPE_CHECKING

from ada_gui.core.lazy import lazy_exports

if TYPE_CHECKING:
    from ada_gui.formats.masks.folders import open_masks
    from ada_gui.workflows.segment.maps import segment_maps
    from ada_gui.workflows.segment.model import Segmenter, TrainOptions, load_segmenter, save_segmenter
    from ada_gui.workflows.segment.outcome import export_masks, score
    from ada_gui.workflows.segment.predict import segment, unseen_pictures
    from ada_gui.workflows.segment.train import train_segmenter

__all__ = [
    "Segmenter",
    "TrainOptions",
    "export_masks",
    "load_segmenter",
    "open_masks",
    "save_segmenter",
    "score",
    "segment",
    "segment_maps",
    "train_segmenter",
    "unseen_pictures",
]
__getattr__ = lazy_exports(
    __name__,
    {
        "maps": "segment_maps",
        "model": "Segmenter TrainOptions load_segmenter save_segmenter",
        "outcome": "export_masks score",
        "predict": "segment unseen_pictures",
        "train": "open_masks train_segmenter",
    },
)
