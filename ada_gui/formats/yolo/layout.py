"""A YOLO dataset's config, in Ultralytics' YAML or Darknet's .data: its classes, and where its splits are."""

import math
import os
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import yaml

from ada_gui.core.splits import split_word
from ada_gui.formats.files.class_lists import read_names
from ada_gui.formats.files.contents import BadFile, number, read_lines, read_text
from ada_gui.formats.files.paths import child, is_inside, slashed, suffix
from ada_gui.formats.files.text_rows import class_index

CONFIG_SUFFIXES = (".yaml", ".yml", ".data")
SPLIT_KEYS = ("train", "val", "valid", "validation", "test", "minival")
_MAX_CONFIG_BYTES = 4 << 20


def load_yaml(file: str, loader: Any = yaml.BaseLoader) -> dict[Any, Any]:
    """The base loader leaves every value as text, so that classes called `no` or `007` keep their names."""
    try:
        config = yaml.load(read_text(file, _MAX_CONFIG_BYTES), loader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise BadFile(file, f"is not valid YAML ({error}).") from error
    return config if isinstance(config, dict) else {}


def read_config(file: str) -> "Config | None":
    """A dataset's YAML or .data file; nothing for one about something else."""
    if suffix(file) == ".data":
        values = {
            key.strip(): value.strip() for key, _, value in (x.partition("=") for x in read_lines(file))
        }
    else:
        values = load_yaml(file)
    described = "names" in values or ("train" in values and {"nc", "classes"} & set(values))
    return Config(file, values) if described else None


@dataclass(frozen=True, eq=False)
class Config:
    file: str
    values: dict[str, Any]

    @property
    def folder(self) -> str:
        return os.path.dirname(self.file)

    @cached_property
    def names_file(self) -> str:
        """Darknet keeps the names in a file of their own."""
        names = self.values.get("names")
        path = locate(names, [self.folder]) if isinstance(names, str) and names else None
        return path if path and os.path.isfile(path) else self.file

    @cached_property
    def names(self) -> dict[int, str]:
        names = self.values.get("names")
        if isinstance(names, str):
            return {} if self.names_file == self.file else read_names(self.names_file)
        pairs = names.items() if isinstance(names, dict) else enumerate(names or ())
        indexed = {class_index(str(key)): name for key, name in pairs}
        if not all(
            index is not None and index >= 0 and isinstance(name, str) for index, name in indexed.items()
        ):
            raise BadFile(
                self.file, "has 'names' that are neither a list of names nor numbers with a name each."
            )
        return dict(sorted((index, name) for index, name in indexed.items() if index is not None))

    @property
    def keypoints(self) -> int:
        """How many of a row's numbers are keypoints."""
        shape = self.values.get("kpt_shape")
        return (isinstance(shape, list) and class_index(str(math.prod(map(number, shape))))) or 0

    @cached_property
    def bases(self) -> list[str]:
        """The folders that the splits' paths may start from, the likeliest first."""
        here, spelt = self.folder, self.values.get("path")
        if not isinstance(spelt, str) or not spelt:
            return [here]
        literal = os.path.normpath(os.path.join(here, slashed(spelt)))
        if not os.path.isabs(spelt) and os.path.isdir(literal):
            return [literal, here]
        # A copied dataset's `path` still names the original, so what lies beside the config comes first.
        # Ultralytics starts a relative one from the working folder or from `datasets`.
        above = os.path.dirname(here)
        root = locate(spelt, [here, os.path.join(here, "datasets"), above, os.path.join(above, "datasets")])
        return [here, root] if root else [here]

    @cached_property
    def places(self) -> dict[str, dict[str, str | None]]:
        """By split, each of its folders and lists as spelt, with where that is; None if nowhere."""
        places = {}
        for key, value in self.values.items():
            spelt = [
                item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)
            ]
            spelt = [place for place in spelt if place not in ("", "null", "~")]
            located = all(place.startswith("images/") or place.endswith(".txt") for place in spelt)
            if spelt and (split_word(key) == key != "eval" or (located and key not in ("path", "names"))):
                places[key] = {place: self._locate(place) for place in spelt}
        return places

    @property
    def splits(self) -> list[tuple[str, str]]:
        """Each folder or list that exists, with its split's name."""
        keys_by_targets: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for key, places in self.places.items():
            keys_by_targets[tuple(filter(None, places.values()))].append(key)
        keys_by_targets.pop((), None)
        splits = []
        for targets, keys in keys_by_targets.items():
            # Ultralytics demands both `train` and `val`, so people give it one folder twice.
            named = [key for key in keys if key[:3] in targets[0].removeprefix(self.folder).lower()]
            name = (named or keys)[0] if named or len(keys) == 1 or len(keys_by_targets) > 1 else ""
            splits += [(name, target) for target in targets]
        # Where an export of ours keeps the pictures that are in no split.
        unsplit = os.path.join(self.folder, "images", "unsplit")
        listed = any(is_inside(unsplit, target) for _, target in splits)
        return [*splits, ("", unsplit)] if splits and not listed and os.path.isdir(unsplit) else splits

    def _locate(self, place: str) -> str | None:
        """As Ultralytics does: as written, then without Roboflow's leading `../`. Then more freely."""
        for base in self.bases:
            for spelt in (slashed(place), slashed(place).removeprefix("../")):
                if os.path.exists(path := os.path.normpath(os.path.join(base, spelt))):
                    return path
        steps = [step for step in slashed(place).split("/") if step not in ("", ".", "..")]
        return child(self.bases[0], *steps) or locate(place, self.bases)


def locate(spelt: str, bases: list[str]) -> str | None:
    """Where a path is on this machine. Its first folders often belong to another one."""
    steps = slashed(spelt).split("/")
    for start in range(len(steps)):
        for base in bases:
            path = os.path.normpath(os.path.join(base, "/".join(steps[start:])))
            if steps[start:] != [""] and os.path.exists(path):
                return path
    return None
