"""Writing what surrounds YOLO's label files: data.yaml, the class names and the lists of pictures."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ada_gui.core.arrays import Indices
from ada_gui.formats.files.class_lists import is_name_file, read_names
from ada_gui.formats.files.contents import MAX_CLASSES, BadFile, number, read_lines
from ada_gui.formats.files.paths import listing, suffix
from ada_gui.formats.files.text_rows import class_index
from ada_gui.formats.writing.plan import Export
from ada_gui.formats.writing.roles import Roles
from ada_gui.formats.writing.source_layout import is_kept, revised_lists
from ada_gui.formats.writing.text_file import TextFile
from ada_gui.formats.writing.yaml_text import set_values, spell_names
from ada_gui.formats.yolo.layout import SPLIT_KEYS, load_yaml, read_config

_YAML = (".yaml", ".yml")
_MOST_FOLDERS = 20


def yaml_file(settings: Mapping[str, Any]) -> str:
    return str(settings["config"]) if suffix(settings.get("config", "")) in _YAML else ""


def declared_keypoints(settings: Mapping[str, Any]) -> tuple[int, int]:
    """The config's `kpt_shape`, or zeros."""
    if not settings["keypoints"]:
        return 0, 0
    size = 2 if number(load_yaml(settings["config"])["kpt_shape"][-1]) == 2 else 3
    return settings["keypoints"] // size, size


def declared_count(settings: Mapping[str, Any]) -> int:
    """The config's `nc`, or zero."""
    file = yaml_file(settings)
    return min(class_index(str(load_yaml(file).get("nc"))) or 0, MAX_CLASSES) if file else 0


def declared_names(file: str) -> dict[int, str]:
    if suffix(file) not in _YAML:
        return read_names(file)
    return config.names if (config := read_config(file)) else {}


def names_files(export: Export) -> list[str]:
    """The files that named the classes, and their copies, such as the classes.txt that LabelImg keeps."""
    source = export.source
    read = list(source.settings.get("names_files", ())) if source else []
    if source is None or not read:
        return []
    folders = {export.root, *map(os.path.dirname, [*read, *source.stamps])} - {""}
    nearby = (item.path for folder in sorted(folders) for item in listing(folder))
    names = declared_names(read[0])
    copies = []
    for file in filter(is_name_file, nearby):
        with suppress(BadFile):
            copies += [file] if declared_names(file) == names else []
    return list(dict.fromkeys([*read, *copies]))


def write_names(export: Export, names: list[str]) -> None:
    """The source's own files that list the classes, but for an export's data.yaml."""
    assert export.source is not None
    for file in dict.fromkeys([*names_files(export), export.source.settings.get("config", "")]):
        if not is_kept(export, file) or (export.repairs and suffix(file) in _YAML):
            continue
        text = TextFile.read(file)
        if suffix(file) in _YAML:
            export.write(
                export.name_of(file), text.encode_text(set_values(text.text, _class_keys(file, names)))
            )
        elif suffix(file) == ".data":
            lines = [
                line.replace(line.partition("=")[2].strip(), str(len(names)))
                if line.startswith("classes")
                else line
                for line in text.lines
            ]
            export.write(export.name_of(file), text.encode(lines))
        else:
            same = read_lines(file) == names
            export.write(export.name_of(file), text.encode(text.lines if same else map(_one_line, names)))


def _one_line(name: str) -> str:
    return " ".join(name.splitlines())


def _class_keys(file: str, names: list[str]) -> dict[str, Any]:
    before = load_yaml(file)
    listed = {} if isinstance(before.get("names"), str) else {"names": names}
    return listed | ({"nc": len(names)} if before.get("nc", str(len(names))) != str(len(names)) else {})


def write_yaml(
    export: Export, pictures: Sequence[str], roles: Roles, others: Mapping[str, str], classes: dict[str, Any]
) -> None:
    """An export's config. `pictures` are their names in it, and `others` the folders of further splits."""
    file = yaml_file(export.source.settings) if export.source else ""
    name = export.name_of(file) if is_kept(export, file) else "data.yaml"
    before, text = (load_yaml(file), TextFile.read(file).text) if file else ({}, "")
    places = _Places(export, posixpath.dirname(name), pictures)
    values: dict[str, Any] = {}
    for key, images in roles._asdict().items():
        if not len(images) and key == "test":
            continue
        if (
            not export.root
            or places.pictures_at(before.get(key)) != {pictures[image] for image in images}
            or not len(images)
        ):
            values[key] = places.name(key, images)
    values |= others
    places.write_lists()
    # `path` leads back to the source, and `download` would be run.
    removed = [
        key
        for key, value in before.items()
        if key in ("path", "download")
        or (
            key not in values
            and (key in SPLIT_KEYS or str(value).startswith("images/"))
            and not (export.root and places.pictures_at(value))
        )
    ]
    if file:
        values |= classes | _class_keys(file, classes["names"])
        text = set_values(text, values, removed)
    else:
        listed = classes.pop("names")
        text = set_values("", values | classes) + spell_names(listed)
    export.write(name, text.encode())


class _Places:
    """How a config in the folder `home` names some of the pictures: by folders, or else by a list."""

    def __init__(self, export: Export, home: str, pictures: Sequence[str]) -> None:
        self._export, self._home, self._pictures = export, home, pictures
        self._lists = revised_lists(export)
        # Darknet's lists are spelt another way, and stay for Darknet.
        darknet = export.source and suffix(export.source.settings.get("config", "")) == ".data"
        self._taken = {*export.files, *(self._lists if darknet else ())}

    def pictures_at(self, value: Any) -> set[str]:
        """What Ultralytics would find at a split's place or places."""
        found: set[str] = set()
        for place in value if isinstance(value, list) else [value]:
            if not isinstance(place, str) or not place:
                return set()
            # Like Ultralytics, forgive Roboflow its `../`.
            here = self._at(place) or self._at(place.removeprefix("../"))
            if not here:
                return set()
            found |= here
        return found

    def _at(self, place: str) -> set[str]:
        name = posixpath.normpath(posixpath.join(self._home, place))
        if name not in self._lists:
            return {picture for picture in self._pictures if name == "." or picture.startswith(f"{name}/")}
        lines = self._lists[name].decode(errors="replace").strip().splitlines()
        folder = posixpath.dirname(name)
        return {
            posixpath.normpath(posixpath.join(folder, line)) if line[:2] == "./" else "" for line in lines
        }

    def name(self, split: str, images: Indices) -> str | list[str] | None:
        wanted = [self._pictures[image] for image in images]
        folders = sorted({self._from_home(posixpath.dirname(picture)) for picture in wanted})
        if not wanted:
            return None
        if len(folders) <= _MOST_FOLDERS and self.pictures_at(folders) == set(wanted):
            return folders if len(folders) > 1 else folders[0]
        file = f"{split}.txt"
        while posixpath.join(self._home, file) in self._taken:
            file = f"{file.removesuffix('.txt')}-pictures.txt"
        lines = "".join(f"./{self._from_home(picture)}\n" for picture in wanted)
        self._lists[posixpath.join(self._home, file)] = lines.encode()
        return file

    def _from_home(self, name: str) -> str:
        return posixpath.relpath(name or ".", self._home or ".")

    def write_lists(self) -> None:
        for name, lines in self._lists.items():
            if lines.strip():
                self._export.write(name, lines)
