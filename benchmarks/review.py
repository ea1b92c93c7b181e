"""How long an edit takes to reach each workspace, and Review to respond: 8,000 boxes beside 800,000."""

import itertools
import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from ada_gui.core.dataset import Annotations, Dataset
from ada_gui.formats import open_dataset
from ada_gui.gui.app import start_application
from ada_gui.gui.review.workspace import ReviewWorkspace
from ada_gui.labels.audits import remember_audit
from ada_gui.labels.editing import rename_class
from ada_gui.labels.findings import Findings
from ada_gui.labels.review import Review, open_review
from benchmarks.timing import data_parser, print_table

COPIES = (1, 102)
"""Of VOC's 7,843 boxes."""


def repeated(voc: Dataset, copies: int, source: Path) -> Dataset:
    """Only the first copy has pictures, or every image would be listed as identical to a hundred others."""
    images = [
        msgspec.structs.replace(
            image, id=f"{copy}-{image.id}", name=f"{copy}/{image.name}", path=image.path * (copy == 0)
        )
        for copy in range(copies)
        for image in voc.images
    ]
    one = voc.annotations
    image = (np.arange(copies)[:, None] * len(voc.images) + one.image).ravel()
    annotations = Annotations.of(image, np.tile(one.label, copies), np.tile(one.boxes, (copies, 1)))
    return replace(voc, source=source, images=images, annotations=annotations, splits={}, provenance=None)


def every_box_misplaced(dataset: Dataset) -> Findings:
    """5% of the boxes are flagged, those with pictures first."""
    boxes, count = dataset.annotations, len(dataset.annotations)
    scores = np.interp(np.arange(count), [0, count // 20, count], [1, 0.5, 0])
    kinds, reasons = np.zeros(count, np.int8), np.array([f"Reason {row}." for row in range(count)], object)
    columns = (boxes.image, np.arange(count), boxes.boxes + 5, boxes.label)
    return Findings(kinds, scores, *columns, reasons, np.full(count, None), dataset.classes, scores)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--cpu", action="store_true", help="count processor time, on a busy machine")
    args = parser.parse_args()
    clock = time.process_time if args.cpu else time.perf_counter
    voc = open_dataset(args.data / "voc")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(XDG_DATA_HOME=scratch, XDG_CONFIG_HOME=scratch, QT_QPA_PLATFORM="offscreen")
        app, window = start_application()
        window.resize(1366, 768)
        workspace = window.workspace(ReviewWorkspace)
        view, state, edits = workspace.show(), window.state, window.state.edits
        shifts = itertools.count(1)

        def settle() -> None:
            while app.processEvents() or any(jobs.busy for jobs in window.state.runners):
                time.sleep(0.002)

        def median_ms(
            act: Callable[[], object],
            repeats: int = 15,
            before: Callable[[], object] = tuple,
            to_the_end: bool = False,
        ) -> float:
            """From the action until the window has been painted again, or its threads have ended too."""
            times = []
            for _ in range(repeats):
                before()
                settle()
                start = clock()
                act()
                settle() if to_the_end else app.processEvents()
                times.append(clock() - start)
            return 1000 * float(np.median(times))

        def open_and_wait(dataset: Dataset) -> None:
            review = open_review(dataset)
            review.prepare()
            state.open(review)
            settle()

        def accept_300() -> None:
            view.grid.selected = set(range(view.grid.current, view.grid.current + 300))
            view.verdicts.give("accept")

        def nudge() -> None:
            edits.move({0: (48, 240, 195, 300 + next(shifts) / 100)})

        def add() -> None:
            edits.add(0, [(1, 1, 20, 20 + next(shifts))], state.source.classes[:1])

        def rename() -> None:
            edits.decide(rename_class(edits.review, state.dataset.classes[-1], f"class {next(shifts)}"))

        def edit_in_review() -> None:
            window.show_workspace("Review")
            nudge()

        def working_labels() -> dict[str, float]:
            times = {"The first edit": median_ms(nudge, 1)}
            for title in [page.title for page in window.pages if page.needs_dataset]:
                window.show_workspace(title)
                times[f"Move a box, with {title} showing"] = median_ms(nudge, to_the_end=True)
                if title != "Review":
                    turn = partial(window.show_workspace, title)
                    times[f"Turn to {title} after an edit"] = median_ms(turn, 5, edit_in_review, True)
            window.show_workspace("Review")
            times["Add a box"] = median_ms(add)
            times["Rename a class"] = median_ms(rename, 5)
            times["Switch to the source's labels"] = median_ms(partial(state.show_source, True), 5, nudge)
            state.show_source(False)
            return times

        results: dict[str, list[float]] = {}
        sizes = []
        for copies in COPIES:
            dataset = repeated(voc, copies, Path(scratch, str(copies)))
            remember_audit(Review(dataset), every_box_misplaced(dataset))
            sizes.append(f"{len(dataset.annotations):,} boxes, ms")
            score, bar = view.filters.score, view.grid.verticalScrollBar()
            view.show_page("Queue")
            opening = median_ms(partial(open_and_wait, dataset), 1)
            times = working_labels()
            times["Accept, save and show the next"] = median_ms(partial(view.verdicts.give, "accept"))
            times["Undo"] = median_ms(edits.undo)
            times["Move the score slider"] = median_ms(
                partial(score.triggerAction, score.SliderAction.SliderSingleStepSub)
            )
            view.filters.show_every_box()
            times["Accept, with every box listed"] = median_ms(partial(view.verdicts.give, "accept"))
            view.show_page("Grid")
            times["Scroll the grid by a page"] = median_ms(
                partial(bar.triggerAction, bar.SliderAction.SliderPageStepAdd), 5
            )
            times["Accept 300 in the grid"] = median_ms(accept_300, 3)
            times["Open the review and the last audit, on a thread"] = opening
            for name, milliseconds in times.items():
                results.setdefault(name, []).append(milliseconds)
        window.close()
        settle()
    print_table(["Action", *sizes, "Ratio"], [[name, *ms, ms[1] / ms[0]] for name, ms in results.items()])


if __name__ == "__main__":
    main()
