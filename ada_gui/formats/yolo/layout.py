"""What surrounds YOLO's label files: Ultralytics YAML, Darknet's .data, class names and picture lists."""

import os
from collections import defaultdict
from typing import Any

import yaml

from ada_gui.formats.files.contents import BadFile, read_lines, read_text
from ada_gui.formats.files.paths import (
    child,
    file_stem,
    is_picture,
    slashed,
    split_in,
    suffix,
    walk,
    with_suffix,
)
from ada_gui.formats.files.text_rows import class_index
from ada_gui.formats.reading.draft import Draft, SplitList

CONFIG_SUFFIXES = (".yaml", ".yml", ".data")
_MAX_CONFIG_BYTES = 4 << 20
SPLIT_KEYS = ("train", "val", "valid", "validation", "test")
_NAME_FILES = ("classes.txt", "labels.txt", "names.txt", "class_names.txt", "predefined_classes.txt")


def load_yaml(file: str, loader: Any = yaml.BaseLoader) -> dict[Any, Any]:
    """The base loader leaves every value as text, so that classes called `no` or `007` keep their names."""
    try:
        config = yaml.load(read_text(file, _MAX_CONFIG_BYTES), loader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise BadFile(file, f"is not valid YAML ({error}).") from error
    return config if isinstance(config, dict) else {}


def read_config(file: str) -> dict[str, Any]:
    """A dataset's YAML or .data file; nothing for one about something else."""
    if suffix(file) == ".data":
        config = {
            key.strip(): value.strip() for key, _, value in (x.partition("=") for x in read_lines(file))
        }
    else:
        config = load_yaml(file)
    return config if "names" in config or ("train" in config and {"nc", "classes"} & set(config)) else {}


def is_name_file(file: str) -> bool:
    return suffix(file) in (".names", ".labels") or os.path.basename(file).lower() in _NAME_FILES


def read_names(file: str) -> dict[int, str]:
    return dict(enumerate(read_lines(file)))


def config_names(config: dict[str, Any], file: str) -> dict[int, str]:
    names = config.get("names")
    if isinstance(names, str):
        path = locate(names, [os.path.dirname(file)])
        return read_names(path) if path and os.path.isfile(path) else {}
    pairs = names.items() if isinstance(names, dict) else enumerate(names or ())
    indexed = {class_index(str(key)): name for key, name in pairs}
    if not all(index is not None and index >= 0 and isinstance(name, str) for index, name in indexed.items()):
        raise BadFile(file, "has 'names' that are neither a list of names nor numbers with a name each.")
    return dict(sorted((index, name) for index, name in indexed.items() if index is not None))


def locate(spelt: str, bases: list[str]) -> str | None:
    """Where a path is on this machine. Its first folders often belong to another one."""
    steps = slashed(spelt).split("/")
    for start in range(len(steps)):
        for base in bases:
            path = os.path.normpath(os.path.join(base, "/".join(steps[start:])))
            if steps[start:] != [""] and os.path.exists(path):
                return path
    return None


def follow_config(draft: Draft, config: dict[str, Any], file: str) -> None:
    """Note the config's splits, and bring into the draft their files, which may lie anywhere."""
    here = os.path.dirname(file)
    root = locate(config["path"], [here]) if isinstance(config.get("path"), str) else None
    # A copied dataset's `path` still names the original, so what lies beside the config comes first.
    bases = [here, root] if root and os.path.isabs(config["path"]) else [root or here, here]
    keys_by_target: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for key, value in config.items():
        if key in SPLIT_KEYS or (key != "path" and isinstance(value, str) and value.startswith("images/")):
            places = [
                item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)
            ]
            targets = {
                place: _locate_split(place, bases) for place in places if place not in ("", "null", "~")
            }
            for place in [place for place, target in targets.items() if target is None]:
                draft.log.add(file, "Its split {!r} is at {}, which does not exist.", key, place)
            keys_by_target[tuple(target for target in targets.values() if target)].append(key)
    keys_by_target.pop((), None)
    for found, keys in keys_by_target.items():
        # Ultralytics demands both `train` and `val`, so people give it one folder twice.
        named = [key for key in keys if key[:3] in found[0].removeprefix(here).lower()]
        split = (named or keys)[0] if named or len(keys) == 1 or len(keys_by_target) > 1 else ""
        for target in found:
            if os.path.isdir(target):
                pictures = list(filter(is_picture, walk(target, draft.progress)))
                _add_split(draft, split, target, pictures)
            else:
                follow_list(draft, split, target, bases)


def _locate_split(place: str, bases: list[str]) -> str | None:
    # Roboflow writes `../train/images` for a folder that lies beside the config.
    steps = [step for step in slashed(place).removeprefix("../").split("/") if step not in ("", ".")]
    exact = os.path.join(bases[0], *steps)
    beside = None if os.path.isabs(place) else exact if os.path.exists(exact) else child(bases[0], *steps)
    return os.path.normpath(beside) if beside else locate(place, bases)


def follow_list(draft: Draft, split: str, file: str, bases: list[str]) -> None:
    places = [os.path.dirname(file), *bases]
    _add_split(draft, split, file, [locate(line, places) or line for line in read_lines(file)])


def list_split(file: str) -> str:
    return split_in(file) or file_stem(file)


def _add_split(draft: Draft, split: str, file: str, pictures: list[str]) -> None:
    draft.split_lists.append(SplitList(split, file, pictures))
    known = set(draft.files)
    for folder in {os.path.dirname(picture) for picture in pictures if os.path.isabs(picture)}:
        known.update(walk(folder, deep=False))
        above, found, below = f"{folder}{os.sep}".rpartition(f"{os.sep}images{os.sep}")
        mirror = child(above, "labels", *filter(None, below.split(os.sep))) if found else None
        mirror = mirror or child(os.path.dirname(folder), "labels")
        known.update(with_suffix(walk(mirror, deep=False), ".txt") if mirror else ())
    draft.files = sorted(known)
