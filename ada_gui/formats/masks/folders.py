"""Folders of pictures with class masks: finding the pairs, and reading and writing one mask."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image as Pillow

from ada_gui.core.arrays import Indices
from ada_gui.core.dataset import Image, Problem
from ada_gui.core.errors import AdaError, ImageError
from ada_gui.core.files import atomic_file
from ada_gui.core.masks import VOID, Labels, Legend, MaskSet
from ada_gui.core.picture_files import open_picture
from ada_gui.core.pixels import Size, is_cut_short, read_header
from ada_gui.core.progress import Progress, silent, track
from ada_gui.formats.files.contents import BadFile, read_lines
from ada_gui.formats.files.paths import (
    file_stem,
    folded,
    folder_split,
    is_picture,
    picture_stem,
    suffix,
    walk,
)

VOC_MASKS = "segmentationclass"
_MASK_FOLDERS = (VOC_MASKS, "masks", "mask", "labels", "annotations")
_PICTURE_FOLDERS = ("jpegimages", "images", "image", "imgs", "img")
_MASK_ENDINGS = ("", "_mask", "_l", "_label", "_gt", "_seg")
_GREY = 0x010101


def open_masks(path: str | Path, *, progress: Progress = silent) -> MaskSet:
    """The pictures of a VOC folder, of one with `images` and `masks`, or of any folder. Masks stay unread."""
    root = os.path.abspath(path)
    if not os.path.isdir(root):
        raise AdaError(f"{path}: no such folder. Choose the one that holds images/ and masks/.")
    files = walk(root, progress)
    pictures = [file for file in files if is_picture(file)]
    masks = _inside(pictures, root, _MASK_FOLDERS)
    others = sorted(set(pictures) - masks.keys())
    photos = _inside(others, root, _PICTURE_FOLDERS) or {file: _key(file, root) for file in others}
    mask_of = {folded(key): file for file, key in masks.items()}
    listed = _voc_splits(files)
    wanted = {name for names in listed.values() for name in names}
    is_voc = any(VOC_MASKS in folded(file) for file in masks)

    problems: list[Problem] = []
    pairs: dict[str, tuple[Image, str | None]] = {}
    for file, key in track(photos.items(), "Reading picture sizes", progress):
        mask = _mask_named(key, mask_of) or mask_of.get(folded(key + suffix(file)))
        if is_voc and mask is None and picture_stem(file) not in wanted:
            continue  # Most of VOC's photos belong to its other tasks.
        if folded(key) in pairs:
            problems.append(Problem(file, f"has the same stem as {pairs[folded(key)][0].name}. Rename it."))
            continue
        try:
            pairs[folded(key)] = Image(key, os.path.basename(file), file, *_frame(file, mask)), mask
        except ImageError as error:
            problems.append(Problem(file, str(error).removeprefix(f"{file}: ")))
    if not pairs:
        cause = f"{problems[0].file} {problems[0].message}" if problems else "Put them in images/."
        raise AdaError(f"{path}: holds no readable pictures. {cause}")
    images, found = zip(*pairs.values(), strict=True)
    problems += [Problem(file, "is a mask without a picture.") for file in sorted(masks.keys() - set(found))]
    return MaskSet(Path(path), images, found, _splits(images, root, listed), tuple(problems))


def match_masks(folder: str | Path, names: Sequence[str]) -> list[str | None]:
    """The mask of each name, from a folder of masks or one that has such a folder."""
    root = os.path.abspath(folder)
    pictures = [file for file in walk(root) if is_picture(file)]
    masks = _inside(pictures, root, _MASK_FOLDERS) or {file: _key(file, root) for file in pictures}
    mask_of = {folded(key): file for file, key in masks.items()}
    return [_mask_named(name, mask_of) for name in names]


def _mask_named(key: str, mask_of: dict[str, str]) -> str | None:
    return next(filter(None, (mask_of.get(folded(key + ending)) for ending in _MASK_ENDINGS)), None)


def _key(file: str, root: str, without: str = "") -> str:
    *folders, name = Path(file).relative_to(root).parts
    return "/".join([*(folder for folder in folders if folded(folder) != without), picture_stem(name)])


def _inside(files: Sequence[str], root: str, folders: Sequence[str]) -> dict[str, str]:
    """The files under the first of these folders that has any, each with its path less that folder."""
    above = [folded(os.path.dirname(file).removeprefix(root)).split(os.sep) for file in files]
    name = next((name for name in folders if any(name in parts for parts in above)), None)
    return {
        file: _key(file, root, name)
        for file, parts in zip(files, above, strict=True)
        if name and name in parts
    }


def _frame(picture: str, mask: str | None) -> Size:
    header = read_header(picture)
    drawn_unturned = mask and header.upright != header.stored and read_header(mask).stored == header.stored
    return header.stored if drawn_unturned else header.upright


def _voc_splits(files: Sequence[str]) -> dict[str, set[str]]:
    place = os.path.join("imagesets", "segmentation")
    lists = [
        file for file in files if folded(os.path.dirname(file)).endswith(place) and file.endswith(".txt")
    ]
    return {file_stem(file): set(map(picture_stem, read_lines(file))) for file in lists}


def _splits(images: Sequence[Image], root: str, listed: dict[str, set[str]]) -> dict[str, list[int]]:
    splits: dict[str, list[int]] = {}
    for index, image in enumerate(images):
        names = [name for name, stems in listed.items() if picture_stem(image.name) in stems]
        for name in filter(None, names or [folder_split(image.path, root)]):
            splits.setdefault(name, []).append(index)
    return splits


def read_mask(file: str, size: Size) -> tuple[Indices | None, Indices | None]:
    """A mask's numbers and its 0xRRGGBB colours. Grey masks have no colours, and colour masks no numbers."""
    with open_picture(file) as mask:
        if mask.format == "JPEG":
            raise BadFile(file, "is a JPEG, which blurs class values. Export the masks again as PNG.")
        if mask.size != size:
            sizes = "{} x {}, but its picture is {} x {}".format(*mask.size, *size)
            raise BadFile(file, f"is {sizes}. Export it again at the picture's size.")
        if is_cut_short(file):
            raise BadFile(file, "is cut short. Copy or export it again.")
        if mask.mode == "P":
            numbers, palette = np.asarray(mask), np.zeros((256, 3), np.int32)
            entries = np.reshape(mask.getpalette() or [], (-1, 3))
            palette[: len(entries)] = entries
            return numbers, _packed(palette)[numbers]
        if mask.mode in ("1", "L", "LA"):
            return np.asarray(mask.convert("L")), None
        if len(mask.getbands()) == 1:
            values = np.asarray(mask)
            if not ((values >= 0) & (values < 1 << 16) & (values % 1 == 0)).all():
                raise BadFile(file, "has values that are not whole numbers in 0..65535. Save class numbers.")
            return values.astype(np.int32), None
        colours = _packed(np.asarray(mask.convert("RGB"), np.int32))
    return (None if (colours % _GREY).any() else colours // _GREY), colours


def _packed(rgb: Indices) -> Indices:
    return rgb[..., 0] << 16 | rgb[..., 1] << 8 | rgb[..., 2]


def spell(code: int, by_colour: bool) -> str:
    return f"the colour #{code:06x}" if by_colour else f"the value {code}"


def read_labels(data: MaskSet, index: int, legend: Legend) -> Labels:
    """The mask of a picture that has one, as indices into the legend."""
    image, file = data.images[index], data.masks[index]
    assert file is not None
    numbers, colours = read_mask(file, (image.width, image.height))
    by_colour = colours is not None and (legend.by_colour or numbers is None)
    codes = colours if by_colour else numbers
    assert codes is not None
    void = legend.void if by_colour == legend.by_colour else ()
    known = np.array([*void, *(legend.colours if by_colour else legend.values)])
    order = np.argsort(known, kind="stable")
    place = order[np.searchsorted(known[order], codes).clip(max=len(known) - 1)]
    if (unknown := codes[known[place] != codes]).size:
        raise BadFile(
            file,
            f"has {spell(int(unknown[0]), by_colour)}, which is neither one of the {len(legend)} classes nor "
            "void. Repair the mask, or give that as void.",
        )
    return np.array([VOID] * len(void) + list(range(len(legend))), np.uint8)[place]


def write_labels(path: Path, labels: Labels, legend: Legend) -> None:
    """An index PNG in the legend's own numbers, with its colours as the palette if they fit in a byte."""
    if max(legend.values) > 255:
        mask = Pillow.fromarray(np.array(legend.values, np.uint16)[labels])
    else:
        mask, palette = (
            Pillow.fromarray(np.array(legend.values, np.uint8)[labels]),
            np.zeros((256, 3), np.uint8),
        )
        palette[list(legend.values)] = legend.rgb()
        mask.putpalette(palette.tobytes())
    with atomic_file(path, durable=False) as file:
        mask.save(file, "PNG", compress_level=3)
