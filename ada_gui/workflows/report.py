"""An audit or a comparison as one HTML file that needs nothing else, not even a network."""

import base64
import io
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import jinja2
import numpy as np
from PIL import Image as Pillow

from ada_gui import __version__
from ada_gui.core.arrays import Indices
from ada_gui.core.boxes import Box, sizes
from ada_gui.core.dataset import Dataset, Image
from ada_gui.core.errors import ImageError
from ada_gui.core.files import write_text
from ada_gui.core.pixels import read_pixels
from ada_gui.core.progress import Progress, silent, track
from ada_gui.core.resources import resource
from ada_gui.formats.sources import dataset_root
from ada_gui.labels.decisions import LabelledBox
from ada_gui.labels.findings import DEFAULT_THRESHOLD, KIND_NAMES
from ada_gui.workflows.compare import Comparison
from ada_gui.workflows.copies.signing import are_at_hand
from ada_gui.workflows.health import check_health, survey_pictures
from ada_gui.workflows.overview import GRID, overview
from ada_gui.workflows.review.items import Item, outcome_in_words, state_of, surroundings
from ada_gui.workflows.review.patterns import Change, PatternSummary
from ada_gui.workflows.review.queue import Filter, Queue

CARDS_PER_KIND = 48
"""At about 10 kB a crop, this keeps the file small enough for an email."""
PATTERNS_SHOWN, PICTURES_PER_PATTERN = 24, 4
_CROP_PIXELS = 320
_ROOT = r"(?:file:|[A-Za-z]:)?[\\/]+"
_ABSOLUTE_FOLDER = re.compile(rf"{_ROOT}.*[\\/]")
_FOLDERS_IN_TEXT = re.compile(rf"""(?<![^\s'"(]){_ROOT}(?:[^\s\\/](?:[^\\/,;:]*[^\s\\/])?[\\/]+)+""")


@dataclass(frozen=True)
class _Card:
    item: Item
    image: Image
    state: str
    outcome: str
    before: LabelledBox | None
    after: LabelledBox | None
    region: Box
    jpeg: str
    """Base64; empty if the picture cannot be read."""


def write_report(
    queue: Queue,
    path: Path,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    comparison: Comparison | None = None,
    progress: Progress = silent,
) -> None:
    """The counts, the overview, and a picture of the strongest findings of each kind."""
    listed = np.intersect1d(
        np.flatnonzero(queue.flagged(threshold)), queue.select(Filter(threshold=threshold))
    )
    flagged = np.setdiff1d(np.flatnonzero(queue.flagged(threshold)), queue.patterns)
    kinds = queue.count("kind", np.setdiff1d(listed, queue.patterns))
    patterns = [PatternSummary(queue, position) for position in np.intersect1d(listed, queue.patterns)]
    shown: list[int] = []
    for kind in kinds:
        of_kind: Indices = np.intersect1d(queue.select(Filter(kind, threshold=threshold)), flagged)
        shown += of_kind[:CARDS_PER_KIND].tolist()
    cards = [
        _card(queue, queue.item(position)) for position in track(shown, "Cutting out pictures", progress)
    ]
    surveyed = are_at_hand(queue.dataset.images)
    concerns, _ = check_health(queue.dataset, survey_pictures(queue.dataset, progress) if surveyed else None)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["n"] = "{:,}".format
    environment.filters["private"] = _without_folders(queue.dataset)
    page = environment.from_string(resource("report.html").read_text(encoding="utf-8")).render(
        dataset=queue.dataset,
        name=queue.dataset.source.resolve().name,
        ranking=queue.findings,
        coverage=queue.findings.coverage,
        comparison=comparison,
        threshold=threshold,
        flagged=len(flagged),
        kinds=kinds,
        kind_names=KIND_NAMES,
        states=queue.count("state", flagged),
        flagged_by_class=queue.count("label", flagged),
        charts=overview(queue.dataset, queue.findings.ambiguity),
        grid=GRID,
        concerns=concerns,
        surveyed=surveyed,
        cards=cards,
        pattern_count=len(patterns),
        patterns=[(each, _whole_pictures(queue, each)) for each in patterns[:PATTERNS_SHOWN]],
        version=__version__,
    )
    # A file name that is not valid Unicode must not stop the report.
    write_text(path, page.encode(errors="replace").decode())


def _without_folders(dataset: Dataset) -> Callable[[str], str]:
    """A report is made to be sent, so its paths start at the dataset, and others keep only their ends."""
    root = dataset_root(dataset)
    paths = [problem.file for problem in dataset.problems]
    paths += [path for image in dataset.images for path in (image.name, image.path)]
    # Spaces hide where a path ends in a sentence, so the folders that are known go first.
    folders = {match[0] for path in paths if (match := _ABSOLUTE_FOLDER.match(path))}
    inside = os.path.join(root, "")
    outside = (folder for folder in folders if not folder.startswith(inside))
    known = sorted([inside, *outside], key=len, reverse=True)

    def shorten(text: str) -> str:
        for folder in (folder for folder in known if len(folder) > 1):
            text = text.replace(folder, "")
        return _FOLDERS_IN_TEXT.sub("", text.replace(str(root), root.name) if root.name else text)

    return shorten


def _card(queue: Queue, item: Item) -> _Card:
    image, decision = queue.review.dataset.images[item.image], queue.decision(item.target)
    pending = item.pending(decision)
    before, after = item.before(), item.after(pending)
    region = surroundings([mark.box for mark in (before, after) if mark], image, 4 / 3, 0.25)
    outcome = outcome_in_words(item, decision)
    return _Card(item, image, state_of(decision), outcome, before, after, region, _jpeg(image, region))


def _whole_pictures(queue: Queue, pattern: PatternSummary) -> list[tuple[Image, str, list[Change]]]:
    images = {
        picture: queue.review.dataset.images[picture] for picture in pattern.pictures[:PICTURES_PER_PATTERN]
    }
    return [
        (image, _jpeg(image, (0, 0, max(image.width, 1), max(image.height, 1))), pattern.changes_on(picture))
        for picture, image in images.items()
    ]


def _jpeg(image: Image, region: Box) -> str:
    size = sizes(np.array(region))
    scale = min(_CROP_PIXELS / size.max(), 1.0)
    width, height = (max(1, round(side * scale)) for side in (image.width, image.height))
    try:
        picture = Pillow.fromarray(read_pixels(image, (width, height)))
    except ImageError:
        return ""
    left, top, right, bottom = (round(side * scale) for side in region)
    data = io.BytesIO()
    picture.crop((left, top, max(right, left + 1), max(bottom, top + 1))).save(data, "JPEG", quality=75)
    return base64.b64encode(data.getvalue()).decode()
