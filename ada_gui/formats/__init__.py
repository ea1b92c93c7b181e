"""Other tools' files, read tolerantly and written back without loss. See docs/formats.md."""

from ada_gui.formats.opening import open_dataset

__all__ = ["open_dataset"]
