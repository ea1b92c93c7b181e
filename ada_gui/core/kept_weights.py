"""The default backbone's weights on a computer that cannot download them."""

import shutil
from pathlib import Path

import platformdirs

from ada_gui.core.files import atomic_file


def kept_weights(backbone: str) -> Path:
    """Where a copy is looked for before the hub is asked."""
    return platformdirs.user_data_path("ada", appauthor=False) / "backbones" / f"{backbone}.safetensors"


def keep_weights(backbone: str, file: Path) -> None:
    with file.open("rb") as source, atomic_file(kept_weights(backbone)) as copy:
        shutil.copyfileobj(source, copy)
