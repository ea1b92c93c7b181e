"""The files of an opened folder that look like labels or pictures and were not read, and what they are."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from ada_gui.core.dataset import Dataset, Problem
from ada_gui.core.words import count
from ada_gui.formats.files.class_lists import is_name_file
from ada_gui.formats.files.contents import read_head
from ada_gui.formats.files.paths import is_picture, suffix
from ada_gui.formats.reading.pictures import folder_of, holds_masks, label_key, stem_key

_LABELS = {
    ".tfrecord .tfrecords .record": "a TFRecord",
    ".parquet .arrow": "a Parquet or Arrow table",
    ".mat": "a MATLAB file",
    ".xlsx .xls .ods": "a spreadsheet",
    ".geojson .shp .kml": "a map layer",
    ".odgt": "CrowdHuman's format",
    ".manifest": "a SageMaker manifest",
    ".pkl .pickle": "a Python pickle",
}
_PICTURES = {
    ".dcm .dicom .nii": "a medical image",
    ".dng .cr2 .cr3 .nef .arw .raf .orf .rw2": "a camera's raw picture",
    ".jxl .psd .exr .tga .svg .fits": "a rare kind of picture",
}
_VIDEOS = {".mp4 .avi .mov .mkv .webm": "a video"}
_ARCHIVES = {".zip .tar .gz .tgz .7z .rar": "an archive"}
_REMEDIES = (
    (_LABELS, "Export the labels as COCO, VOC, YOLO or CSV."),
    (_PICTURES, "Convert it to PNG or JPEG."),
    (_VIDEOS, "Save its frames as pictures."),
    (_ARCHIVES, "Unpack it first."),
)
_BY_SUFFIX = {
    extension: (name, remedy)
    for names, remedy in _REMEDIES
    for extensions, name in names.items()
    for extension in extensions.split()
}
_MARKS = {
    r'"(classTitle|geometryType)"': "Supervisely's format",
    r'"box2d"': "BDD100K's or Scalabel's format",
    r'"categories"\s*:\s*\{\s*"(label|points|mask)"': "Datumaro's format",
    r'"(data_row|Labeled Data)"': "Labelbox's format",
    r'"assets?"\s*:\s*\{': "VoTT's format",
    r'"schema_ref"|darwin\.v7labs': "V7 Darwin's format",
    r'"imgHeight"': "Cityscapes' format",
    r'"source-ref"': "a SageMaker manifest",
    r'"vid_list"': "a VIA 3 project",
    r'"instances"\s*:\s*\[\s*\{': "SuperAnnotate's format",
    r'"FeatureCollection"': "a map layer",
    r"<dataset>": "dlib's XML",
    r"<sequence\s": "UA-DETRAC's XML",
    r"\.jpg\s+\d+\s*\n(\d+ ){9}": "WIDER FACE's format",
}
_NO_LABELS = re.compile(r"readme|licen[cs]e|captions_|image_info_", re.I)
_TEXTS = (".json", ".jsonl", ".ndjson", ".xml", ".csv", ".tsv", ".txt")
_BOXES = re.compile(
    r"(?im)b(oun|n)?d?(ing)?_?box|\b(box(es)?|x_?min|rect(angle)?s?|polygons?|regions?|annotations?)\b[\"'>,;]"
    r"|^(?!\w+:).{0,300}?(-?\d[\d.]*[ ,;\t()\[\]\"]+){3}-?\d"
)


def foreign_format(file: str) -> str | None:
    """What a file is, if that is something known which ADA does not read."""
    if suffix(file) in _BY_SUFFIX:
        return _BY_SUFFIX[suffix(file)][0]
    head = read_head(file) if suffix(file) in _TEXTS else ""
    # Converters to COCO leave their source's fields in it.
    if re.search(r'"(file_name|image_id|supercategory)"', head):
        return None
    return next((name for mark, name in _MARKS.items() if re.search(mark, head)), None)


def remedy_for(file: str) -> str:
    return _BY_SUFFIX.get(suffix(file), ("", _REMEDIES[0][1]))[1]


def unread_labels(files: list[str], *, any_table: bool) -> Iterator[Problem]:
    """A word on each folder's files of one type. With `any_table`, also on data with no sign of boxes."""
    groups = defaultdict(list)
    for file in files:
        known = (extension := suffix(file)) in _TEXTS or extension in _BY_SUFFIX
        if known and not is_name_file(file) and not _NO_LABELS.match(os.path.basename(file)):
            groups[folder_of(file), extension].append(file)
    for (_, extension), group in groups.items():
        more = f" ({count(len(group), f'{extension} file')} here.)" if group[1:] else ""
        for file in group[:20]:
            if name := foreign_format(file):
                message = f"Not read: it is {name}. {remedy_for(file)}"
            elif _BOXES.search(read_head(file)[:4096]):
                message = "Not read, though it looks like labels. Open it by itself to see why."
            elif any_table and extension != ".txt":
                message = "It holds no labels that ADA knows; open it by itself to see why."
            else:
                continue
            yield Problem(file, message + more)
            break


def passed_over(
    dataset: Dataset, files: list[str], sets: Mapping[str, list[str]], *, pictures: bool
) -> list[Problem]:
    """What an opened folder holds beyond the dataset and its problems. `sets` are its label files by kind."""
    source = dataset.provenance
    known = {
        *source.stamps,
        *(problem.file for problem in dataset.problems),
        *(each.file for each in source.left_out),
    }
    known.update(split_list.file for split_list in source.split_lists)
    rest = sorted(set(files).difference(known, [image.path for image in dataset.images]))
    problems, unread = [], set(rest)
    for kind, members in sets.items():
        if kind != "config" and (
            left := [file for file in members if file in unread and folder_of(file) not in known]
        ):
            cause = (
                "they lie outside this dataset"
                if kind == dataset.format
                else f"the folder also has {dataset.format} labels"
            )
            problems.append(
                Problem(
                    os.path.commonpath(left),
                    f"These labels are not read, as {cause}. Open them by this path.",
                )
            )
        unread.difference_update(members)
    problems += unread_labels(sorted(unread), any_table=dataset.format == "photos")
    skipped = {label_key(each.file) for each in source.left_out}
    spare = (
        file for file in (rest if pictures else ()) if is_picture(file) and stem_key(file) not in skipped
    )
    for folder, number in Counter(map(folder_of, spare)).items():
        if not holds_masks(folder):
            problems.append(
                Problem(folder, f"Left out {count(number, 'picture')} that the labels do not name.")
            )
    return problems
