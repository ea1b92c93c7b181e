"""The window: start-up beside importing Qt, the next image, a drag, stalls during jobs, 100,000
images, and the editor with 2,000 boxes on a picture of 10,000 × 10,000.

Each time runs from the user's action to the finished paint. Run it under an X server to include the copy to
the screen; without one it draws offscreen.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ada_gui.core.dataset import Annotations, Dataset, Image
from ada_gui.gui.native import make_room_for_torch
from benchmarks.timing import best_of, data_parser, print_table
from benchmarks.window_editor import editing

QT_ALONE = "import os, PySide6.QtWidgets, pyqtgraph; os._exit(0)"
WINDOW_UP = (
    "import os; from ada_gui.gui.app import start_application; app, window = start_application();"
    "window.begin(); app.processEvents(); window.repaint(); os._exit(0)"
)
IMAGES, LARGE, BOXES_EACH = 30, 100_000, 8
Row = tuple[str, float, float]


def start_up() -> None:
    def launch(script: str) -> float:
        return best_of(lambda: subprocess.run([sys.executable, "-c", script], check=True))

    peer, ours = launch(QT_ALONE), launch(WINDOW_UP)
    print_table(
        ["Window up (s)", "Importing PySide6 and pyqtgraph (s)", "Ratio"], [(ours, peer, ours / peer)]
    )


def enlarged(dataset: Dataset) -> Dataset:
    """The same photos under 100,000 names, with 800,000 boxes."""
    photos = dataset.images
    images = [
        Image(index, f"{index:06}.jpg", photo.path, photo.width, photo.height)
        for index in range(LARGE)
        for photo in [photos[index % len(photos)]]
    ]
    owners = np.repeat(np.arange(LARGE), BOXES_EACH)
    labels = np.random.default_rng(0).integers(len(dataset.classes), size=len(owners))
    annotations = Annotations.of(owners, labels, np.tile([10.0, 10, 90, 90], (len(owners), 1)))
    large = replace(dataset, images=images, annotations=annotations, splits={}, provenance=None)
    _ = large.targets, large.rows_of(0)  # As the job that opens a dataset does.
    return large


class Bench:
    def __init__(self, clock: Callable[[], float]) -> None:
        make_room_for_torch()
        from ada_gui.gui.driver import Driver

        driver = Driver()
        self.clock, self.app, self.window, self.settle = clock, driver.app, driver.window, driver.settle
        self.state: Any = driver.state
        self.rows: list[Row] = []

    def until(self, done: Callable[[], object]) -> None:
        from PySide6.QtCore import QEventLoop

        while not done():
            self.app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        self.app.processEvents()

    def note(self, name: str, seconds: list[float]) -> None:
        self.rows.append((name, 1000 * float(np.median(seconds)), 1000 * max(seconds)))

    def time(
        self, name: str, act: Callable[[int], object], done: Callable[[], object], *, rest: bool = True
    ) -> None:
        seconds = []
        for turn in range(IMAGES - 1):
            start = self.clock()
            act(turn)
            self.until(done)
            seconds.append(self.clock() - start)
            if rest:
                self.settle()
        self.note(name, seconds)

    @contextmanager
    def stalls(self, name: str) -> Iterator[None]:
        """Note the gaps between the ticks of a 5 ms timer, until the window is idle again."""
        from PySide6.QtCore import QTimer

        ticks, timer = [self.clock()], QTimer(interval=5)
        timer.timeout.connect(lambda: ticks.append(self.clock()))
        timer.start()
        yield
        self.settle()
        timer.stop()
        self.note(f"Stall: {name}", np.diff([*ticks, self.clock()]).tolist())

    def inspecting(self, data: Path) -> Any:
        from ada_gui.gui.inspect.workspace import InspectWorkspace
        from ada_gui.workflows.prepare import prepare

        with self.stalls("opening voc, compiling the solver, importing torch"):
            self.window.begin(data / "voc", game=True)
        few = self.state.dataset.subset(range(IMAGES))
        self.state.set_dataset(few)
        with self.stalls("extracting features"):
            self.state.jobs.start("Preparing", lambda progress: prepare(few, progress=progress))
        view: Any = self.window.workspace(InspectWorkspace).view
        session, picture = view.session, view.stage.picture
        self.time("Next image", lambda _: view.images.step(1), lambda: session.game and picture.picture)
        x1, y1, x2, y2 = picture.editable
        self.time(
            "Drag, re-solved",
            lambda turn: picture.box_dragged.emit((x1 + 1 + turn / 4, y1, x2, y2)),
            lambda: session.game.board.boxes[0, 0] == session.moved_box[0],
            rest=False,
        )
        return view

    def training(self) -> None:
        from ada_gui.gui.train.workspace import TrainWorkspace

        with self.stalls("first visit to Train"):
            self.window.show_workspace("Train")
        view = self.window.workspace(TrainWorkspace).view
        view.form.effort.setValue(0.1)
        with self.stalls("training"):
            view.train()
        self.window.show_workspace("Inspect")
        self.settle()

    def browsing(self, view: Any) -> None:
        large = enlarged(self.state.dataset)
        with self.stalls("showing 100,000 images"):
            self.state.set_dataset(large)
        images, bar = view.images, view.images.tiles.verticalScrollBar()
        self.time(
            "Scroll 100,000 images", lambda turn: bar.setValue(turn * 150_001), lambda: True, rest=False
        )

        def search(turn: int) -> None:
            images.search.clear()
            images.search.insert(str(turn))

        def filter_by_class(turn: int) -> None:
            images.search.clear()
            images.classes.setCurrentIndex(turn % 20)
            images.classes.activated.emit(turn % 20)

        self.time("Search 100,000 images", search, lambda: True, rest=False)
        self.time("Filter 800,000 boxes", filter_by_class, lambda: True, rest=False)
        with self.stalls("the overview of 100,000 images"):
            self.window.show_workspace("Overview")
        self.settle()


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a machine that is not quiet")
    parser.add_argument("--warm", action="store_true", help="keep the feature cache and numba's")
    parser.add_argument("--editor", action="store_true", help="time the editor alone, which needs no model")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        fresh = () if args.warm else ("ADA_CACHE_DIR", "NUMBA_CACHE_DIR")
        os.environ.update(
            dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", *fresh), folder)
        )
        if sys.platform == "linux" and "DISPLAY" not in os.environ:
            os.environ["QT_QPA_PLATFORM"] = "offscreen"
        if not args.editor:
            start_up()
        bench = Bench(time.process_time if args.cpu else time.perf_counter)
        if not args.editor:
            view = bench.inspecting(args.data)
            bench.training()
            bench.browsing(view)
        editing(bench, args.data, Path(folder))
        print_table(["Action", "Median (ms)", "Longest (ms)"], bench.rows)


if __name__ == "__main__":
    main()
