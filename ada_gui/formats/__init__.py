"""Other tools' files, read tolerantly and written back without loss. See docs/formats.md."""

from ada_gui.formats.detections.results import DETECTION_LAYOUTS, read_detections, write_detections
from ada_gui.formats.exporting import WRITABLE_FORMATS, write_dataset
from ada_gui.formats.opening import open_dataset
from ada_gui.formats.source_fields import (
    annotation_field,
    annotation_fields,
    lacks_label_file,
    stated_areas,
    stated_splits,
    unverifiable,
)

__all__ = [
    "DETECTION_LAYOUTS",
    "WRITABLE_FORMATS",
    "annotation_field",
    "annotation_fields",
    "lacks_label_file",
    "open_dataset",
    "read_detections",
    "stated_areas",
    "stated_splits",
    "unverifiable",
    "write_dataset",
    "write_detections",
]
