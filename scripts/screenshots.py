"""Make docs/images/*.png from the sample.

    xvfb-run -a -s "-screen 0 1600x1000x24" python scripts/screenshots.py [NAME ...]

It audits, trains and evaluates for real, which takes a few minutes on two cores.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from ada_gui.core.files import write_bytes
from ada_gui.core.resources import resource
from ada_gui.gui.driver import Driver
from ada_gui.gui.inspect.workspace import InspectWorkspace
from ada_gui.gui.theme import choose_theme
from ada_gui.gui.widgets.rendering import png_of

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
SIZE = (1440, 860)


class Studio(Driver):
    folder = IMAGES

    def turn_to(self, title: str) -> None:
        if self.state.dataset is None:
            self.menu("File", "Open Sample")
        self.menu("View", title)

    def audited(self) -> None:
        self.turn_to("Review")
        if self.state.queue is None or not self.state.queue.findings.title:
            self.menu("Dataset", "Audit")

    def trained(self) -> None:
        if self.state.model_origin == "starter":
            self.turn_to("Train")
            self.menu("Model", "Train")

    def save(self, name: str, widget: QWidget) -> None:
        self.window.statusBar().clearMessage()
        self.settle()
        write_bytes(self.folder / f"{name}.png", png_of(widget))
        print(self.folder / f"{name}.png", flush=True)


def welcome(studio: Studio) -> QWidget:
    return studio.window


def overview(studio: Studio) -> QWidget:
    studio.turn_to("Overview")
    return studio.window


def editor(studio: Studio) -> QWidget:
    """The same horse as in Inspect, with its finding."""
    studio.audited()
    assert studio.state.dataset is not None
    studio.state.select(studio.state.dataset.find_image("22.jpg"))
    studio.turn_to("Editor")
    studio.menu("View", "Next Finding")
    return studio.window


def inspect(studio: Studio) -> QWidget:
    """The horse of 22.jpg, whose box is one of the sample's planted errors."""
    studio.turn_to("Inspect")
    dataset = studio.state.dataset
    assert dataset is not None
    rows = dataset.rows_of(image := dataset.find_image("22.jpg"))
    studio.state.inspect(image, rows[dataset.annotations.label[rows] == dataset.classes.index("horse")][0])
    studio.window.workspace(InspectWorkspace).view.stage.tabs.setCurrentIndex(0)
    return studio.window


def toy(studio: Studio) -> QWidget:
    studio.menu("Help", "Play the Paper's Three-Box Game")
    return studio.dialog()


def review(studio: Studio) -> QWidget:
    studio.audited()
    studio.turn_to("Review")
    return studio.window


def train(studio: Studio) -> QWidget:
    studio.trained()
    studio.turn_to("Train")
    return studio.window


def evaluate(studio: Studio) -> QWidget:
    studio.trained()
    studio.menu("Evaluate", "Evaluate Model")
    return studio.window


def segment(studio: Studio) -> QWidget:
    studio.train_segmenter(resource("sample"))
    return studio.window


SCENES: dict[str, Callable[[Studio], QWidget]] = {
    "welcome": welcome,
    "overview": overview,
    "inspect": inspect,
    "inspect-dark": inspect,
    "toy": toy,
    "review": review,
    "editor": editor,
    "train": train,
    "evaluate": evaluate,
    "segment": segment,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SCENES), help=", ".join(SCENES))
    parser.add_argument("--out", type=Path, default=IMAGES, help="another folder, to look at them first")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # Keeps the user's own recent files, layout and reviews out of the pictures.
        os.environ.update(dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"), folder))
        studio = Studio(*SIZE)
        studio.folder = args.out
        studio.window.begin()
        for name in args.names:
            choose_theme("dark" if name.endswith("-dark") else "light")
            studio.save(name, widget := SCENES[name](studio))
            if widget is not studio.window:
                widget.close()


if __name__ == "__main__":
    main()
