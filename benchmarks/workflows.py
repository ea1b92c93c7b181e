"""Every workflow through the window, the command and Python: wall time and peak memory of a fresh process.

Times include starting up and opening the dataset. `prepare` starts from an empty feature cache, and the
others from a full one. A whole run trains and audits three times a dataset, which takes many minutes.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from ada_gui.core.resources import resource
from ada_gui.gui.native import make_room_for_torch
from benchmarks.timing import data_parser, print_table

FACES = ("window", "cli", "python")
IMPORTS = """
import sys; from pathlib import Path
from ada_gui.core.model import load_model, save_model
from ada_gui.formats import open_dataset, write_detections
source, model, out = map(Path, sys.argv[1:])
"""


@dataclass(frozen=True)
class Workflow:
    command: str
    """The words after `ada`."""
    python: str
    """Statements, after `IMPORTS`."""


def _calls(module: str, name: str, statement: str) -> str:
    return f"from ada_gui.workflows.{module} import {name}; {statement}"


OPENED = "open_dataset(source)"
WORKFLOWS = {
    "check": Workflow("check DATASET --json", _calls("check", "check", "check(source)")),
    "convert": Workflow(
        "convert DATASET OUT --to coco", _calls("convert", "convert", f"convert({OPENED}, out, 'coco')")
    ),
    "prepare": Workflow("prepare DATASET", _calls("prepare", "prepare", f"prepare({OPENED})")),
    "train": Workflow(
        "train DATASET -o MODEL", _calls("train", "train", f"save_model(train({OPENED}), model)")
    ),
    "predict": Workflow(
        "predict MODEL DATASET -o OUT.json --task detect",
        _calls(
            "predict", "predict", f"d = {OPENED}; write_detections(out, predict(load_model(model), d), d)"
        ),
    ),
    "inspect": Workflow(
        "inspect MODEL DATASET --image FIRST -o OUT.npz",
        _calls(
            "inspect", "inspect_game", f"d = {OPENED}; inspect_game(load_model(model), d, 0, d.rows_of(0)[0])"
        ),
    ),
    "evaluate": Workflow(
        "evaluate DATASET --model MODEL --json",
        _calls("evaluate", "evaluate", f"evaluate({OPENED}, model=load_model(model))"),
    ),
    "audit": Workflow("audit DATASET -o OUT.json", _calls("audit", "audit", f"audit({OPENED})")),
    "augment": Workflow(
        "augment DATASET -o OUT --model MODEL",
        _calls("augment", "augment", f"augment({OPENED}, out, model=load_model(model))"),
    ),
    "segment": Workflow(
        "segment train DATASET -o OUT.ada",
        _calls("segment", "open_masks, train_segmenter", "train_segmenter(open_masks(source))"),
    ),
}
NEED_A_MODEL = ("predict", "inspect", "evaluate", "augment")
NEED_FEATURES = ("train", "audit", *NEED_A_MODEL)


def through_window(name: str, source: Path, model: Path, out: Path) -> None:
    """Runs in its own process. Training a segmenter there also segments the held-out pictures."""
    make_room_for_torch()
    from ada_gui.gui.driver import Driver
    from ada_gui.gui.shell.problems import ProblemsPanel

    driver = Driver()
    if name == "segment":
        driver.train_segmenter(source)
        return
    # With no model, Inspect plays no game, so the workflows that need no backbone do not pay for one.
    if name in NEED_A_MODEL:
        driver.window.models.open(model)
    driver.window.files.open(source)
    driver.settle()
    driver.answer_with(model if name == "train" else out)
    if name == "check":
        driver.menu("Dataset", "Problems")
        panel = driver.dialog()
        assert isinstance(panel, ProblemsPanel)
        panel.check.click()
        driver.settle()
    elif name in ("convert", "prepare", "augment", "predict"):
        driver.menu("Dataset", "Prepare Features" if name == "prepare" else name.title())
        if name == "predict":
            task = driver.dialog().task
            task.setCurrentIndex(task.findData("detect"))
        driver.confirm()
    elif name == "train":
        driver.menu("Model", "Train")
        driver.menu("Model", "Save Model")
    else:
        rows = {
            "evaluate": ("Evaluate", "Evaluate Model"),
            "audit": ("Dataset", "Audit"),
            "inspect": ("View", "Inspect"),
        }
        driver.menu(*rows[name])


class Runner:
    def __init__(self, source: Path, folder: Path, model: Path | None) -> None:
        from ada_gui.formats import open_dataset

        self.source, self.folder, self.model = source, folder, model or folder / "model.ada"
        dataset = open_dataset(source)
        self.first_image, self.has_boxes = dataset.images[0].name, len(dataset.annotations) > 0
        self.cache = os.environ.get("ADA_CACHE_DIR", str(folder / "cache"))

    def can_run(self, name: str) -> bool:
        return (self.source / "masks").is_dir() if name == "segment" else self.has_boxes

    def run(self, name: str, face: str) -> str:
        scratch = Path(tempfile.mkdtemp(dir=self.folder))
        # A model that the user named is never trained over.
        model = self.folder / "model.ada" if name == "train" else self.model
        paths = [str(path) for path in (self.source, model, scratch / "out")]
        if face == "cli":
            fills = {"DATASET": paths[0], "MODEL": paths[1], "FIRST": self.first_image}
            words = [
                fills.get(word) or word.replace("OUT", paths[2]) for word in WORKFLOWS[name].command.split()
            ]
            arguments = ["-m", "ada_gui", *words]
        else:
            window = f"from benchmarks.workflows import *; through_window({name!r}, *map(Path, sys.argv[1:]))"
            arguments = ["-c", window if face == "window" else IMPORTS + WORKFLOWS[name].python, *paths]
        private = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"), str(scratch))
        cache = str(scratch) if name in ("prepare", "segment") and face != "warm-up" else self.cache
        with (scratch / "log").open("w+") as log:
            start = time.perf_counter()
            child = subprocess.Popen(
                [sys.executable, *arguments],
                env={**os.environ, **private, "ADA_CACHE_DIR": cache},
                stdout=log,
                stderr=log,
            )
            _, status, usage = os.wait4(child.pid, 0)
            seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        if child.returncode:
            print((scratch / "log").read_text()[-2000:], file=sys.stderr)
            return "failed"
        return (
            f"{seconds:.1f} s, {usage.ru_maxrss / (1 << 20 if sys.platform == 'darwin' else 1 << 10):,.0f} MB"
        )

    def row(self, name: str, faces: list[str]) -> list[str]:
        if name in NEED_FEATURES:
            self.run("prepare", "warm-up")
        if name in NEED_A_MODEL and not self.model.exists():
            self.run("train", "warm-up")
        return [name, *(self.run(name, face) for face in faces)]


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument(
        "--datasets", nargs="+", default=["sample", "bccd", "camvid/val"], help="`sample`, or folders of DATA"
    )
    parser.add_argument("--only", nargs="+", choices=WORKFLOWS, default=list(WORKFLOWS))
    parser.add_argument("--faces", nargs="+", choices=FACES, default=list(FACES))
    parser.add_argument("--model", type=Path, help="use this model in place of the one that `train` makes")
    args = parser.parse_args()
    for dataset in args.datasets:
        source = resource("sample") if dataset == "sample" else args.data / dataset
        with tempfile.TemporaryDirectory() as folder:
            runner = Runner(source, Path(folder), args.model)
            names = filter(runner.can_run, args.only)
            print_table([dataset, *args.faces], (runner.row(name, args.faces) for name in names))


if __name__ == "__main__":
    main()
