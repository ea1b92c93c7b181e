"""Feed damaged label files, detections and pictures to ADA's readers, and print each distinct crash.

Run `python scripts/fuzz_formats.py --seconds 60`. A reader may refuse a file with a message; anything else
is a finding, as is a dataset that breaks its own rules or crashes an export. Findings go to `--keep`.
"""

import argparse
import random
import re
import shutil
import tempfile
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image as Pillow

from ada_gui import formats
from ada_gui.core.dataset import Annotations, Dataset, Image
from ada_gui.core.errors import AdaError
from ada_gui.core.pixels import read_pixels
from ada_gui.formats.files import large_json
from ada_gui.workflows.save import plan_files

WORDS = (
    *b'0 -1 0.0 1e999 -1e999 1e308 nan NaN Infinity null true [] {} "" "0" [[]] [1,2] {"a":1} 1_0'.split(),
    *b'< > & &amp; " \' , ; : / .. \\ * &a *a !!set # {0} {} "\\ud800" "\\u0000" <!--c--> <?p?>'.split(),
    *(b"", b" ", b"\n", b"\r", b"\0", b"\xff", "²٣犬".encode(), b"9" * 30, b"9" * 5000, b"a/" * 300),
)
TOKEN = re.compile(rb'"[^"\n]*"|\[[^\[\]]*\]|\{[^{}]*\}|<(\w+)>[^<]*</\1>|[\w.\-]+|\S')
SHAPES = {
    ".txt": b"0 0.1 0.1 0.6 0.2 0.3 0.6\n1 0.5 0.5 0.2 0.2 0.1 0.1 2\n",
    "</image>": b'<polygon label="a" points="1,1;9,2;5,9"/><ellipse label="a" cx="5" cy="5" rx="2" ry="2"/>',
}


_RECT = '{"name": "rect", "x": 1, "y": 2, "width": 9, "height": 9}'
_REGION = '{"x": 5, "y": 5, "width": 20, "height": 20, "rotation": 10, "rectanglelabels": ["a"]}'
READ_ONLY = {
    "kitti/jpg.txt": "Car 0.0 0 -1.2 2.0 1.0 12.0 6.0 1.5 1.6 3.7 -0.6 1.7 40.0 -1.5",
    "dota/jpg.txt": "gsd:1\n6 1 12 3 8 6 2 4 ship 0",
    "visdrone/jpg.txt": "2,1,10,5,1,4,0,2",
    "mot/gt.txt": "1,7,3,3,10,5,1,3,0.8",
    "keras/list.txt": "jpg.jpg 2,1,12,6,1 3,3,9,9,0",
    "tracks/a.xml": "<annotations><meta><task><start_frame>0</start_frame><stop_frame>0</stop_frame>"
    "</task></meta>"
    '<track label="a"><box frame="0" xtl="1" ytl="1" xbr="9" ybr="9" rotation="5"/></track></annotations>',
    "automl/a.csv": "TRAIN,gs://b/jpg.jpg,dog,0.1,0.1,,,0.6,0.6,,",
    "cell/a.csv": 'image,class,name,bbox\njpg,1,dog,"[2, 1, 10, 5]"',
    "via/a.json": f'{{"k": {{"filename": "jpg.jpg", "regions": [{{"shape_attributes": {_RECT}, '
    '"region_attributes": {"class": "a"}}]}}',
    "studio/a.json": '[{"data": {"image": "/d/jpg.jpg"}, "annotations": [{"result": [{"from_name": "l", '
    f'"original_width": 40, "original_height": 30, "value": {_REGION}}}]}}]}}]',
    "createml/a.json": f'[{{"image": "jpg.jpg", "annotations": [{{"label": "a", "coordinates": {_RECT}}}]}}]',
    "ndjson/a.ndjson": '{"type": "dataset", "class_names": {"0": "a"}}\n'
    '{"type": "image", "file": "jpg.jpg", "annotations": {"boxes": [[0, 0.5, 0.5, 0.2, 0.2]]}}',
    "hub/metadata.jsonl": '{"file_name": "jpg.jpg", "objects": {"bbox": [[2, 1, 10, 5]], "category": [1]}}',
}


def damage(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice((1, 1, 2, 4))):
        spans = [match.span() for match in TOKEN.finditer(data, rng.randrange(len(data) // 2 + 1))] or [
            (0, 0)
        ]
        (start, end), (other, stop) = rng.choice(spans), rng.choice(spans)
        word = rng.choice((*[rng.choice(WORDS)] * 5, data[other:stop], data[start:end] * 2, rng.randbytes(2)))
        data = data[:start] if rng.random() < 0.03 else data[:start] + word + data[end:]
    return data


def write_seeds(root: Path) -> Dataset:
    """A small dataset in every format, with detections and a picture of each kind."""
    for name in ("detections", "results", "table", "pictures"):
        (root / name).mkdir(parents=True)
    photo, exif = Pillow.radial_gradient("L").resize((40, 30)).convert("RGB"), Pillow.Exif()
    exif[0x0112] = 3
    for kind in ("jpg", "png", "webp", "tif", "bmp", "gif"):
        photo.save(root / "pictures" / f"{kind}.{kind}", exif=exif)
    images = [
        Image(n, "", str(root / "pictures" / name), 40, 30) for n, name in enumerate(("jpg.jpg", "bmp.bmp"))
    ]
    rows = Annotations.of([0, 0, 1], [0, 1, 1], [[1, 2, 20, 25], [5, 5, 30, 12], [0, 0, 40, 30]])
    rows = replace(rows, difficult=np.array([True, False, False]), crowd=np.array([False, False, True]))
    splits = {"train": np.array([0]), "val": np.array([1])}
    dataset = Dataset(root, "coco", images, ("dog", "cat"), (1, 2), rows, splits)
    for name in formats.WRITABLE_FORMATS:
        formats.write_dataset(dataset, root / name, name)
    with (root / "yolo/labels/train/jpg.txt").open("ab") as file:
        file.write(SHAPES[".txt"])
    cvat = root / "cvat/annotations.xml"
    cvat.write_bytes(cvat.read_bytes().replace(b"</image>", SHAPES["</image>"] + b"</image>"))
    for name, text in READ_ONLY.items():
        (root / name).parent.mkdir()
        (root / name).write_text(text)
        shutil.copy(images[0].path, (root / name).parent)
    (root / "table/r.csv").write_text("image,class,score,x,y,w,h\njpg.jpg,dog,0.5,1,2,3,4\n")
    (root / "detections/jpg.txt").write_text("0 0.5 0.5 0.2 0.2 0.9\n1 0.4 0.4 0.1 0.3 0.2\n")
    result = '{"image_id": 0, "category_id": 1, "bbox": [1, 2, 3, 4], "score": 0.5}'
    (root / "results/r.json").write_text(f"[{result}, {result}]")
    return dataset


def use_dataset(path: Path, out: Path, rng: random.Random) -> None:
    dataset = formats.open_dataset(path)
    rows = dataset.annotations
    assert np.isfinite(rows.boxes).all() and (rows.boxes[:, 2:] >= rows.boxes[:, :2]).all()
    assert (rows.label >= 0).all() and (dataset.image_sizes > 0).all()
    for column in (
        [image.id for image in dataset.images],
        rows.ids.tolist(),
        dataset.classes,
        dataset.class_ids,
    ):
        assert len(set(column)) == len(column)
    formats.annotation_fields(dataset)
    moved = replace(dataset, annotations=replace(rows, boxes=rows.boxes + 1, label=rows.label[::-1]))
    with suppress(AdaError):
        plan_files(moved)
    formats.write_dataset(moved, out, rng.choice((None, rng.choice(formats.WRITABLE_FORMATS))))


def attempt(action: Callable[[], object], outcomes: Counter[str]) -> str | None:
    """Where and how the action crashed, if it did."""
    start = time.process_time()
    try:
        action()
        outcomes["read"] += 1
    except AdaError:
        outcomes["refused"] += 1
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if "ada_gui" in frame.filename] or frames
        return (
            f"{type(error).__name__} at {Path(ours[-1].filename).name}:{ours[-1].lineno}\n  {ours[-1].line}"
        )
    return "took over two seconds" if time.process_time() - start > 2 else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="of CPU time")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, default=Path("fuzz-findings"))
    args = parser.parse_args()
    warnings.simplefilter("error", RuntimeWarning)
    warnings.simplefilter("ignore", UserWarning)  # Pillow's remarks on damaged metadata
    rng, runs = random.Random(args.seed), 0
    findings: set[str] = set()
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        root, out = Path(folder) / "a/b/c/seeds", Path(folder) / "out"
        dataset = write_seeds(root)
        files = sorted(
            f for f in root.rglob("*.*") if f.suffix not in (".jpg", ".bmp") or f.parent.name == "pictures"
        )

        def use(file: Path, group: Path) -> None:
            if group.name == "pictures":
                read_pixels(Image(0, "", str(file), 40, 30), rng.choice((None, (8, 8))))
            elif group.name in ("detections", "results", "table"):
                formats.read_detections(group, dataset)
            else:
                use_dataset(rng.choice((group, group, file)), out, rng)

        while time.process_time() < args.seconds:
            file, runs = rng.choice(files), runs + 1
            group, clean = root / file.relative_to(root).parts[0], file.read_bytes()
            large_json.PIECE_BYTES = rng.choice((16, 1 << 17))
            file.write_bytes(damage(clean, rng))
            if (finding := attempt(partial(use, file, group), outcomes)) and finding not in findings:
                findings.add(finding)
                shutil.copytree(group, args.keep / f"{args.seed}-{runs}", dirs_exist_ok=True)
                print(f"{args.seed}-{runs}/{file.relative_to(group)}: {finding}", flush=True)
            file.write_bytes(clean)
            shutil.rmtree(out, ignore_errors=True)
    print(f"{runs:,} damaged files: {dict(outcomes)}, {len(findings)} distinct findings")
    raise SystemExit(bool(findings))


if __name__ == "__main__":
    main()
