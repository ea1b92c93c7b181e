"""Writing a dataset's labels in another format."""

from pathlib import Path

from ada_gui.core.dataset import Dataset
from ada_gui.core.progress import Progress, silent
from ada_gui.formats import write_dataset


def convert(
    dataset: Dataset,
    out: str | Path,
    to: str | None = None,
    *,
    copy_images: bool = True,
    progress: Progress = silent,
) -> list[str]:
    """Write the dataset to `out`, and return notes on whatever the format `to` could not hold."""
    return write_dataset(dataset, out, to, copy_images=copy_images, progress=progress)
