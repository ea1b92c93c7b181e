"""Which label files make up a YOLO dataset: those of its configs' splits, or else all that are there."""

import os
from collections import defaultdict
from collections.abc import Iterable

from ada_gui.core.splits import split_role
from ada_gui.formats.files.class_lists import is_name_file
from ada_gui.formats.files.contents import BadFile, read_lines
from ada_gui.formats.files.paths import child, file_stem, is_inside, is_picture, split_in, walk, with_suffix
from ada_gui.formats.reading.draft import Draft, SplitList
from ada_gui.formats.reading.pictures import Pool, folder_of
from ada_gui.formats.reading.predictions import without_runs
from ada_gui.formats.yolo.layout import CONFIG_SUFFIXES, Config, locate, read_config
from ada_gui.formats.yolo.lines import text_kind

_USUAL_NAMES = ("data", "dataset")


def choose_configs(draft: Draft, files: list[str]) -> list[Config]:
    """The topmost configs whose splits exist, one to a folder. Failing that, the topmost of all."""
    configs: list[Config] = []
    refused = []
    for file in sorted(
        files, key=lambda f: (f.count(os.sep), f.endswith(".data"), file_stem(f) not in _USUAL_NAMES)
    ):
        try:
            configs += filter(None, [read_config(file)])
        except BadFile as error:
            refused.append(error)
    # With a config above them that cannot be read, labels would take the wrong names.
    if refused and not (configs and configs[0].file.count(os.sep) <= refused[0].file.count(os.sep)):
        raise refused[0]
    for failure in refused:
        draft.log.skip(failure)
    chosen: list[Config] = []
    for config in (config for config in configs if config.splits):
        rival = next(
            (
                other
                for other in chosen
                if is_inside(config.file, other.folder) or set(other.splits) & set(config.splits)
            ),
            None,
        )
        if rival is None:
            chosen.append(config)
        elif rival.folder == config.folder and (rival.names, rival.splits) != (config.names, config.splits):
            template = "It is not used, as {} describes this dataset too. Open it by this path."
            draft.log.add(config.file, template, os.path.basename(rival.file))
    return chosen or configs[:1]


def follow_configs(draft: Draft, configs: list[Config]) -> dict[str, Config]:
    """Note the configs' splits, and narrow the draft to their files. Returns the config of each folder."""
    governed: dict[str, Config] = {}
    whole = True
    for config in configs:
        for key, places in config.places.items():
            for place in (place for place, target in places.items() if target is None):
                draft.log.add(config.file, "Its split {!r} is at {}, which does not exist.", key, place)
                whole &= split_role(key) == "test"
        for split, target in config.splits:
            for folder in _add_split(draft, split, target, config.bases):
                governed.setdefault(folder, config)
    # A config that has lost its training or validation pictures no longer says where the dataset ends.
    neighbours = _neighbours(draft, configs) if draft.is_folder else []
    _take_folders(draft, governed, only=whole or not draft.is_folder)
    if neighbours:
        draft.files, draft.only_listed = sorted({*draft.files, *neighbours}), False
    return governed


def _neighbours(draft: Draft, configs: list[Config]) -> list[str]:
    """The files of the folders beside the configs' own that have labels and class names of their own."""
    homes = [config.folder for config in configs]
    homes += [target for config in configs for _, target in config.splits]
    trees = defaultdict(list)
    for file in draft.files:
        if (end := file.find(os.sep, len(draft.root) + 1)) > 0:
            trees[file[:end]].append(file)
    return [
        file
        for tree, files in trees.items()
        if not any(is_inside(tree, home) or is_inside(home, tree) for home in homes)
        and os.path.basename(tree) != "labels"
        and any(is_name_file(file) or file.endswith(CONFIG_SUFFIXES) for file in files)
        and any(text_kind(file) == "yolo" for file in with_suffix(files, ".txt")[:50])
        for file in files
    ]


def follow_lists(draft: Draft, files: list[str]) -> None:
    """The same for lists of pictures that no config names."""
    folders = [
        folder
        for file in files
        if (file == draft.source or split_in(file)) and text_kind(file) == "list"
        for folder in _add_split(draft, split_in(file) or file_stem(file), file, [draft.root])
    ]
    _take_folders(draft, folders, only=not draft.is_folder)


def _add_split(draft: Draft, split: str, target: str, bases: list[str]) -> list[str]:
    """Returns the folders of the split's pictures and labels."""
    if os.path.isdir(target):
        pictures = list(filter(is_picture, without_runs(walk(target, draft.progress), target)))
    else:
        pictures = [locate(line, [os.path.dirname(target), *bases]) or line for line in read_lines(target)]
    draft.split_lists.append(SplitList(split, target, pictures))
    folders = sorted({folder_of(picture) for picture in pictures if os.path.isfile(picture)})
    return [*folders, *filter(None, map(_label_folder, folders))]


def _label_folder(pictures: str) -> str | None:
    above, found, below = f"{pictures}{os.sep}".rpartition(f"{os.sep}images{os.sep}")
    mirror = child(above, "labels", *filter(None, below.split(os.sep))) if found else None
    return mirror or child(os.path.dirname(pictures), "labels")


def _take_folders(draft: Draft, folders: Iterable[str], *, only: bool) -> None:
    """Bring these folders' files into the draft, wherever they lie, and with `only` put the others out."""
    inside = {file for folder in folders for file in walk(folder, deep=False)}
    if not inside and not draft.is_folder:
        draft.files = without_runs(walk(draft.root, draft.progress), draft.root)
    draft.only_listed = only and bool(draft.split_lists) and (bool(inside) or not draft.is_folder)
    if not (draft.only_listed and inside):
        draft.files = sorted(inside.union(draft.files))
        return
    pool = Pool(sorted(inside))
    # Where a trainer would find no labels at all, they are looked for by their pictures' names.
    if not any(map(pool.for_label, with_suffix(inside, ".txt"))):
        others = without_runs(
            draft.files if draft.is_folder else walk(draft.root, draft.progress), draft.root
        )
        pictured = {folder_of(file) for file in others if is_picture(file) and file not in inside}
        taken = pictured.union(filter(None, map(_label_folder, pictured)))
        free = (file for file in with_suffix(others, ".txt") if folder_of(file) not in taken)
        inside.update(file for file in free if pool.for_label(file) and text_kind(file) in ("yolo", "empty"))
    draft.files = sorted(inside)


def label_files(draft: Draft) -> list[str]:
    """The draft's text files that label a picture."""
    pool = Pool(draft.files)
    others = {split_list.file for split_list in draft.split_lists}
    return [
        file
        for file in with_suffix(draft.files, ".txt")
        if file not in others
        and (
            pool.for_label(file)
            or (kind := text_kind(file)) == "yolo"
            or (kind == "empty" and not is_name_file(file) and split_in(file) != file_stem(file))
        )
    ]
