"""The files that a dataset was read from, which no output may replace."""

from pathlib import Path

from ada_gui.core.dataset import Dataset


def source_files(dataset: Dataset) -> list[Path]:
    return [dataset.source, *map(Path, dataset.provenance.stamps if dataset.provenance else ())]
