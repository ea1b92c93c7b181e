"""Reading CVAT's XML for video: each object is a track, with a shape for every frame."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ada_gui.formats.cvat.reader import add_shape, box_of, declare_labels, shapes_of
from ada_gui.formats.files.contents import MAX_FILES, flag, side
from ada_gui.formats.files.markup import Element, read_xml
from ada_gui.formats.files.text_rows import class_index
from ada_gui.formats.reading.assemble import Conventions
from ada_gui.formats.reading.draft import Draft, Entry
from ada_gui.formats.reading.sequences import frame_pictures


def read(draft: Draft, files: list[str]) -> Conventions:
    draft.read_each(files, _read_file)
    return Conventions("cvat-video", lists_unlabelled=True)


def _read_file(draft: Draft, file: str) -> None:
    root = read_xml(file)
    declare_labels(draft, root)
    tasks = root.findall("meta//task") or root.findall("meta/job") or [root.makeelement("task")]
    known = {task.findtext("id") for task in tasks}
    offsets: Counter[str | None] = Counter()
    for task in tasks:
        # A project numbers the frames of each subset's tasks in one run.
        frames = _frames(task, offsets[task.findtext("subset")])
        if frames:
            offsets[task.findtext("subset")] = frames[-1] + frames.step
        own = task.findtext("id")
        tracks = [
            track
            for track in root.iterfind("track")
            if (track.get("task_id") == own if track.get("task_id") in known - {None} else task is tasks[0])
        ]
        _read_task(draft, file, task, tracks, frames, alone=len(tasks) == 1)


def _frames(task: Element, offset: int) -> range:
    start, stop = (class_index(task.findtext(name) or "") for name in ("start_frame", "stop_frame"))
    step = re.search(r"step=([1-9]\d{0,8})", task.findtext("frame_filter") or "")
    if start is None or stop is None or not 0 <= start <= stop < MAX_FILES:
        return range(0)
    return range(offset + start, offset + stop + 1, int(step[1]) if step else 1)


def _read_task(
    draft: Draft, file: str, task: Element, tracks: list[Element], frames: range, *, alone: bool
) -> None:
    subset = task.findtext("subset") or ""
    home = draft.picture_folder or os.path.dirname(file)
    folders = [
        os.path.join(home, *steps) for steps in (("images", subset), (subset,), ("images",), ("frames",), ())
    ]
    pictures = frame_pictures(folders, 0, frames)
    width, height = (
        side(task.findtext(f"original_size/{name}") or task.findtext(f"../original_size/{name}"))
        for name in ("width", "height")
    )
    entries: dict[int, int] = {}

    def entry_of(frame: int) -> int:
        if frame not in entries:
            path = pictures.get(frame, "")
            name = os.path.basename(path) or f"frame_{frame:06}"
            entry = Entry(name, file, width, height, None, len(entries), subset or draft.split_of(file), path)
            entries[frame] = draft.add_entry(entry)
        return entries[frame]

    for frame in pictures:
        if frame in frames or (alone and not frames):
            entry_of(frame)
    for place, track in enumerate(tracks):
        for frame, shape, corners in _boxes(draft, file, track, frames):
            add_shape(draft, entry_of(frame), shape, track.get("label"), corners, place)


def _boxes(
    draft: Draft, file: str, track: Element, frames: range
) -> Iterator[tuple[int, Element, Sequence[float]]]:
    """The track's box in each frame that shows it. Between two that the file gives, it moves evenly."""
    given = {class_index(shape.get("frame", "")): shape for shape in shapes_of(track)}
    if given.pop(None, None) is not None:
        draft.log.add(file, "Skipped a shape of track {}: it has no frame.", track.get("id"))
    keys: list[tuple[int, Element, list[float] | None]] = [
        (frame, given[frame], box_of(draft, file, given[frame]))
        for frame in sorted(frame for frame in given if frame is not None)
    ]
    for (frame, shape, box), (end, _, following) in pairwise([*keys, *keys[-1:]]):
        if box is None or flag(shape.get("outside")):
            continue
        yield frame, shape, box
        for between in range(frame + frames.step, min(end, frames.stop), frames.step) if following else ():
            share = (between - frame) / (end - frame)
            yield (
                between,
                shape,
                (np.multiply(box, 1 - share) + np.multiply(following or box, share)).tolist(),
            )
