"""A launcher for Linux desktops, which pip cannot install."""

import re
import sys
from pathlib import Path

import platformdirs

from ada_gui.core.files import write_text
from ada_gui.core.resources import resource


def install_desktop_entry() -> Path:
    # A quoted argument escapes these four characters, and the file's own syntax doubles each backslash again.
    python = re.sub(r'["`$\\]', r"\\\g<0>", sys.executable).replace("\\", "\\\\").replace("%", "%%")
    entry = {
        "Type": "Application",
        "Name": "ADA",
        "Comment": "Find, fix and understand bounding-box labels",
        "Exec": f'"{python}" -m ada_gui %f',
        "Icon": str(resource("icons/ada.svg")).replace("\\", "\\\\"),
        "Categories": "Science;ArtificialIntelligence;",
        "StartupWMClass": "ADA",
    }
    path = platformdirs.user_data_path() / "applications" / "ada.desktop"
    write_text(path, "[Desktop Entry]\n" + "".join(f"{key}={value}\n" for key, value in entry.items()))
    return path
