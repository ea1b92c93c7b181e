"""Telling which format a detector's results are in, and reading them as their files spell them."""

import os

import numpy as np

from ada_gui.core.dataset import Problem
from ada_gui.core.errors import AdaError
from ada_gui.formats.detections import coco, text
from ada_gui.formats.detections.found import Column, Found, Named, Stem
from ada_gui.formats.detections.matching import Finder
from ada_gui.formats.files.class_lists import is_name_file, name_files_in, read_names
from ada_gui.formats.files.contents import read_head
from ada_gui.formats.files.paths import is_picture, suffix, walk, with_suffix
from ada_gui.formats.files.text_rows import class_index
from ada_gui.formats.lists import LIST_FORMATS
from ada_gui.formats.reading.assemble import Conventions
from ada_gui.formats.reading.draft import UNNAMED_CLASS, Draft
from ada_gui.formats.recognise import kind_of
from ada_gui.formats.tables import reader as tables
from ada_gui.formats.text import reader as rows
from ada_gui.formats.text.layouts import find_layout

_DOCUMENTS = (".json", ".csv", ".tsv", ".jsonl", ".ndjson")


def read_found(source: str, finder: Finder, layout: str | None) -> Found:
    files = walk(source) if os.path.isdir(source) else [source]
    texts = [file for file in with_suffix(files, ".txt") if not is_name_file(file)]
    if texts and not (texts == [source] and kind_of(source) in tables.FORMATS):
        layouts = (find_layout(file, read_head(file), anywhere=True) for file in texts[:20])
        if (known := next(filter(None, layouts), None)) and "score" in known.columns and layout is None:
            draft = _blank(source)
            return _from_draft(draft, rows.read(draft, texts, anywhere=True), finder)
        return _by_nearby_names(source, text.read_rows(source, texts, layout), finder)
    documents = [file for file in files if file == source or suffix(file) == ".json"] or with_suffix(
        files, *_DOCUMENTS
    )
    if len(documents) > 1:
        raise AdaError(
            f"{source}: holds {len(documents)} JSON or CSV files. Name the one with the detections."
        )
    if files and not documents:
        raise AdaError(
            f"{source}: holds no JSON, CSV or text files. Name COCO results or a folder of text files."
        )
    if not documents:
        return text.read_rows(source, [], layout)
    file, kind = documents[0], kind_of(documents[0])
    if kind not in LIST_FORMATS and suffix(file) not in (".csv", ".tsv", ".txt"):
        return coco.read_results(file)
    draft = _blank(file)
    return _from_draft(
        draft, (LIST_FORMATS[kind].read if kind in LIST_FORMATS else tables.read)(draft, [file]), finder
    )


def _blank(source: str) -> Draft:
    source = os.path.abspath(source)
    root = source if os.path.isdir(source) else os.path.dirname(source)
    return Draft(source, root, walk(root, deep=False))


def _from_draft(draft: Draft, conventions: Conventions, finder: Finder) -> Found:
    """Detections that a dataset's reader has read."""
    boxes, classes = draft.take_rows(), finder.dataset.classes
    images = [
        Stem(name) if conventions.file_per_image else Named(name) if is_picture(name) or "/" in name else name
        for name in (entry.name for entry in draft.entries)
    ]
    names = [classes[0] if name == UNNAMED_CLASS and len(classes) == 1 else name for name in draft.labels]
    keys = [name if class_index(name) is not None else Named(name) for name in names]
    used, codes = np.unique(boxes["label"], return_inverse=True)
    return Found(
        Column(images, boxes["entry"].astype(np.intp)),
        Column([keys[label] for label in used], codes),
        boxes["corners"].copy(),
        boxes["score"].copy(),
        None if boxes["unsure"].any() else "xyxy",
        draft.usual_layout,
        bool(boxes["relative"].any()),
        problems=list(draft.log.problems()),
    )


def _by_nearby_names(source: str, found: Found, finder: Finder) -> Found:
    """An index counts in a list of names up to two folders above the files, if that has our classes."""
    indices = {key for key in found.classes.keys if isinstance(key, int) and key >= 0}
    folder = os.path.abspath(source if os.path.isdir(source) else os.path.dirname(source))
    for _ in range(3 if indices else 0):
        for file in name_files_in(folder):
            names = read_names(file, lambda: indices)
            if any(finder.class_named(name) >= 0 for name in names.values()):
                if tuple(names.values()) != finder.dataset.classes:
                    found.problems.append(
                        Problem(file, "The detections' class numbers are read by these names.")
                    )
                keys = [Named(names.get(key) or key) for key in found.classes.keys]
                found.classes = Column(keys, found.classes.codes)
                return found
        folder = os.path.dirname(folder)
    return found
