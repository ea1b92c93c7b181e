"""Where the icons, the sample and the starter model are."""

from pathlib import Path


def resource(name: str) -> Path:
    """A file under resources/, which a wheel carries inside the package and a checkout keeps beside it."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "resources"
    return (installed if installed.is_dir() else package.parent / "resources") / name
