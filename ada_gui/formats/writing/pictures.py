"""Pictures as a trainer needs them to see what we see: in a type that it reads, and in the labels' frame."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from PIL import Image as Pillow

from ada_gui.core.arrays import Boxes
from ada_gui.core.dataset import Dataset, Image
from ada_gui.core.errors import ImageError
from ada_gui.core.picture_files import open_picture
from ada_gui.core.pixels import Header, Size, header_of, read_header, read_pixels
from ada_gui.core.progress import Progress, track
from ada_gui.formats.files.paths import picture_stem

COMMON_TYPES = {
    "JPEG": (".jpg", ".jpeg"),
    "PNG": (".png",),
    "BMP": (".bmp",),
    "TIFF": (".tif", ".tiff"),
    "WEBP": (".webp",),
}
"""What both Pillow and OpenCV decode with no plugin, by Pillow's name."""
_ENCODING: dict[str, dict[str, int]] = {"JPEG": {"quality": 95, "subsampling": 0}, "WEBP": {"lossless": True}}
_ORIENTATION = re.compile(
    rb"(?<=\x12\x01\x03\x00\x01\x00\x00\x00)[\2-\10]|(?<=\x01\x12\x00\x03\0\0\0\x01\0)[\2-\10]"
)
"""The value of EXIF's orientation entry, in either byte order."""


@dataclass(frozen=True)
class Needs:
    """What a format's trainers assume of a picture."""

    turn: bool = False
    """They obey an EXIF rotation. Those that read with Pillow alone do not."""
    relative: bool = False
    """Boxes are shares of the picture, whatever its size."""
    declared: bool = False
    """The labels can say that they are in another frame than the picture."""
    named_by_labels: bool = True
    """The source's own labels spell a picture's extension, which then has to stay."""
    only_jpeg: bool = False


class Found(NamedTuple):
    """What a picture's file holds."""

    header: Header
    type: str

    def unturned(self, image: Image) -> bool:
        return self.header.keeps_stored_frame((image.width, image.height))

    def size(self, image: Image) -> Size:
        """In the labels' orientation."""
        return self.header.stored if self.unturned(image) else self.header.upright


@dataclass(frozen=True)
class PictureCopy:
    image: Image
    name: str
    encoding: str = ""
    """The type to encode the pixels in anew; empty to keep the file's bytes."""
    untag: bool = False
    """Whether to strike out the EXIF rotation, which needs no new encoding."""
    notes: tuple[str, ...] = ()

    def write_to(self, path: Path) -> None:
        if self.untag:
            data, found = _ORIENTATION.subn(b"\1", Path(self.image.path).read_bytes(), 1)
            if found:
                path.write_bytes(data)
                if read_header(path).orientation == 1:
                    return
        if encoding := self.encoding or ("JPEG" if self.untag else ""):
            Pillow.fromarray(read_pixels(self.image)).save(path, encoding, **_ENCODING.get(encoding, {}))
        else:
            shutil.copyfile(self.image.path, path)


def survey(dataset: Dataset, progress: Progress) -> list[Found | None]:
    """None for a picture that is absent or damaged, which reading has reported."""

    def look(path: str) -> Found | None:
        try:
            with open_picture(path) as file:
                return Found(header_of(file), "JPEG" if file.format == "MPO" else str(file.format))
        except ImageError:
            return None

    return [look(image.path) for image in track(dataset.images, "Measuring pictures", progress)]


def plan_copy(image: Image, found: Found | None, needs: Needs, *, may_rename: bool) -> PictureCopy:
    name = os.path.basename(image.path)
    if found is None:
        return PictureCopy(image, name)
    notes = []
    wanted = found.type if found.type in COMMON_TYPES else "PNG"
    if may_rename:
        wanted = "JPEG" if needs.only_jpeg else wanted
        extension = name[len(picture_stem(name)) :]
        readable = any(extension.lower() in extensions for extensions in COMMON_TYPES.values())
        if wanted != found.type or not readable or needs.only_jpeg:
            name = picture_stem(name) + COMMON_TYPES[wanted][0]
        if wanted != found.type:
            notes.append(f"Pictures saved as {wanted}, as trainers would skip their own type: {{:,}}.")
    if not needs.relative and found.size(image) != (image.width, image.height):
        notes.append("Pictures scaled to the size that their labels declare: {:,}.")
    is_jpeg, unturned = found.type == "JPEG", found.unturned(image)
    # Libraries agree on a JPEG's rotation, and on no other type's.
    if found.header.orientation != 1 and not (is_jpeg and (unturned or needs.turn)):
        notes.append("Pictures saved in their labels' orientation, with no EXIF rotation: {:,}.")
    if notes:
        return PictureCopy(image, name, wanted, notes=tuple(notes))
    if unturned:
        notes.append("Pictures whose EXIF rotation is struck out, as their labels ignore it: {:,}.")
    return PictureCopy(image, name, untag=unturned, notes=tuple(notes))


def fit_to_pictures(dataset: Dataset, found: Sequence[Found | None], *, turn: bool) -> tuple[Dataset, int]:
    """The dataset in its pictures' real sizes, and upright too if `turn`; and how many that changes."""
    images, boxes, fitted = list(dataset.images), dataset.annotations.boxes.copy(), 0
    for index, (image, picture) in enumerate(zip(dataset.images, found, strict=True)):
        if picture is None:
            continue
        turning = turn and picture.unturned(image)
        width, height = picture.header.upright if turning else picture.size(image)
        if (width, height) != (image.width, image.height):
            rows = dataset.rows_of(index)
            shares: Boxes = boxes[rows] / ([image.width, image.height] * 2)
            shares = _turned(shares, picture.header.orientation) if turning else shares
            boxes[rows], fitted = shares * ([width, height] * 2), fitted + 1
            images[index] = msgspec.structs.replace(image, width=width, height=height)
    return replace(dataset, images=images, annotations=replace(dataset.annotations, boxes=boxes)), fitted


def _turned(shares: Boxes, orientation: int) -> Boxes:
    """From the stored frame to the upright one, for the four orientations that swap the axes."""
    corners = shares.reshape(-1, 2, 2)[:, :, ::-1]
    mirrored = [orientation in (6, 7), orientation in (7, 8)]
    return np.sort(np.where(mirrored, 1 - corners, corners), axis=1).reshape(-1, 4)
