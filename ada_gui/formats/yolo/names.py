"""The list of class names by which each folder of YOLO labels is read: the nearest."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import NamedTuple

from ada_gui.formats.files.class_lists import is_name_file, name_files_in, read_names
from ada_gui.formats.files.contents import BadFile, read_text
from ada_gui.formats.files.paths import is_inside, walk, with_suffix
from ada_gui.formats.files.text_rows import class_index, numbered_lines, split_row
from ada_gui.formats.reading.draft import Draft
from ada_gui.formats.yolo.layout import Config, read_config
from ada_gui.formats.yolo.lines import text_kind


class ClassList(NamedTuple):
    file: str
    names: Mapping[int, str]


def class_lists(
    draft: Draft,
    labels: Mapping[str, Sequence[str]],
    configs: Sequence[Config],
    governed: Mapping[str, Config],
) -> dict[str, ClassList]:
    """For each folder, given with its label files, the list that they count in."""

    @cache
    def from_file(file: str) -> ClassList:
        def used() -> set[int]:
            near = [files for folder, files in labels.items() if is_inside(folder, os.path.dirname(file))]
            return {index for files in near or labels.values() for each in files for index in _indices(each)}

        return ClassList(file, read_names(file, used))

    def from_config(config: Config) -> ClassList:
        own = config.names_file == config.file
        return ClassList(config.file, config.names) if own else from_file(config.names_file)

    @cache
    def list_in(folder: str) -> ClassList | None:
        chosen = [config for config in configs if config.folder == folder]
        for file in [] if chosen else with_suffix(walk(folder, deep=False), ".yaml", ".yml"):
            with suppress(BadFile):
                chosen += filter(None, [read_config(file)])
        # A picture may be called classes.jpg.
        files = (file for file in name_files_in(folder) if text_kind(file) != "yolo")
        lists = chain(map(from_config, chosen), map(from_file, files))
        return next((each for each in lists if each.names), None)

    elsewhere = {os.path.dirname(file) for file in draft.files if is_name_file(file)}
    elsewhere.update(config.folder for config in configs)
    # Opened by itself, a folder such as labels/train still belongs to the dataset around it.
    above = os.path.dirname(draft.root)
    top = os.path.dirname(os.path.dirname(above) if os.path.basename(above) == "labels" else above)
    found = {}
    for folder in labels:
        config = governed.get(folder)
        general = from_config(config) if config and config.names else None
        # Above the folders that a config speaks for, lists belong to something else.
        tops = [config.folder, *config.bases] if config and general else [top]
        nearest = next(filter(None, map(list_in, _upwards(folder, tops))), None)
        if nearest and general:
            nearest = _against_config(draft, nearest, general)
        found[folder] = (
            nearest or general or _closest(draft, folder, list(filter(None, map(list_in, sorted(elsewhere)))))
        )
    return found


def _upwards(folder: str, tops: list[str]) -> list[str]:
    """A folder and its parents, short of any that holds one of `tops`."""
    folders = []
    while not any(is_inside(top, folder) for top in tops):
        folders.append(folder)
        folder = os.path.dirname(folder)
    return folders


def _against_config(draft: Draft, nearest: ClassList, general: ClassList) -> ClassList:
    if all(general.names.get(index) == name for index, name in nearest.names.items()):
        return general
    template = "Its names differ from those of {}. The labels beside it are read by it; a trainer would not."
    draft.log.tally(nearest.file, template.format(os.path.basename(general.file)))
    return nearest


def _closest(draft: Draft, folder: str, lists: list[ClassList]) -> ClassList:
    """For labels with no list above them."""
    if not lists:
        return ClassList("", {})
    best = max(
        lists, key=lambda each: (len(os.path.commonpath([folder, each.file])), -each.file.count(os.sep))
    )
    if any(each.names != best.names for each in lists):
        draft.log.add(folder, "It has no class names of its own, and is read by {}. Check them.", best.file)
    return best


def _indices(file: str) -> set[int]:
    with suppress(BadFile):
        words = (class_index(split_row(line)[0]) for _, line in numbered_lines(read_text(file)))
        return {index for index in words if index is not None and index >= 0}
    return set()
