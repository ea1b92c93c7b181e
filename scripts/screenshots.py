"""Make docs/images/*.png from the sample.

    xvfb-run -a -s "-screen 0 1600x1000x24" python scripts/screenshots.py [NAME ...]

It audits, trains and evaluates for real, which takes a few minutes on two cores.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QDialog, QWidget

from ada_gui.core.files import write_bytes
from ada_gui.core.resources import resource
from ada_gui.gui import dialogs
from ada_gui.gui.app import start_application
from ada_gui.gui.inspect.workspace import InspectWorkspace
from ada_gui.gui.theme import choose_theme
from ada_gui.gui.train.workspace import TrainWorkspace
from ada_gui.gui.widgets.rendering import png_of

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
SIZE = (1440, 860)


class Studio:
    def __init__(self) -> None:
        self.app, self.window = start_application()
        self.state = self.window.state
        self.state.failed.connect(
            lambda title, failure: self._fail(f"{title}: {failure.details or failure.message}")
        )
        self.window.resize(*SIZE)
        self.window.begin()
        self.settle()

    def settle(self) -> None:
        quiet = 0
        while quiet < 3:
            loop = QEventLoop()
            QTimer.singleShot(100, loop.quit)
            loop.exec()
            quiet = 0 if any(jobs.busy for jobs in self.state.runners) else quiet + 1

    def menu(self, text: str) -> None:
        self.window.menus.refresh()
        entries = self.window.menus.entries
        next(e.item for e in entries if e.item.isEnabled() and e.action.text.rstrip("…") == text).trigger()
        self.settle()

    def turn_to(self, title: str) -> None:
        if self.state.dataset is None:
            self.menu("Open Sample")
        self.menu(title)

    def dialog(self) -> QDialog:
        return next(child for child in self.window.findChildren(QDialog) if child.isVisible())

    def trained(self) -> None:
        if self.state.model_origin == "starter":
            self.turn_to("Train")
            self.window.workspace(TrainWorkspace).view.train()
            self.settle()

    def save(self, name: str, widget: QWidget) -> None:
        self.window.statusBar().clearMessage()
        self.settle()
        write_bytes(IMAGES / f"{name}.png", png_of(widget))
        print(IMAGES / f"{name}.png")

    def _fail(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)
        os._exit(1)


def welcome(studio: Studio) -> QWidget:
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


def distributions(studio: Studio) -> QWidget:
    inspect(studio)
    studio.menu("Next Figure")
    return studio.window


def toy(studio: Studio) -> QWidget:
    studio.menu("Play the Paper's Three-Box Game")
    return studio.dialog()


def review(studio: Studio) -> QWidget:
    studio.turn_to("Review")
    studio.menu("Audit")
    return studio.window


def train(studio: Studio) -> QWidget:
    studio.trained()
    studio.turn_to("Train")
    return studio.window


def evaluate(studio: Studio) -> QWidget:
    studio.trained()
    studio.menu("Evaluate Model")
    return studio.window


def segment(studio: Studio) -> QWidget:
    studio.turn_to("Segment")
    dialogs.choose_folder = lambda parent, title: resource("sample")
    studio.menu("Open Pictures and Masks")
    studio.menu("Train Segmentation Model")
    studio.dialog().accept()
    studio.settle()
    return studio.window


SCENES: dict[str, Callable[[Studio], QWidget]] = {
    "welcome": welcome,
    "inspect": inspect,
    "inspect-dark": inspect,
    "distributions": distributions,
    "toy": toy,
    "review": review,
    "train": train,
    "evaluate": evaluate,
    "segment": segment,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SCENES), help=", ".join(SCENES))
    names = parser.parse_args().names
    with tempfile.TemporaryDirectory() as folder:
        # Keeps the user's own recent files, layout and reviews out of the pictures.
        os.environ.update(dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"), folder))
        studio = Studio()
        for name in names:
            choose_theme("dark" if name.endswith("-dark") else "light")
            studio.save(name, widget := SCENES[name](studio))
            if widget is not studio.window:
                widget.close()


if __name__ == "__main__":
    main()
