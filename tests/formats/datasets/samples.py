"""Small label files, written as other tools write them."""

import json

from PIL import Image

SIZE = (200, 100)
DOG = ("a", "dog", 20, 10, 120, 60)
"""The box that every format's default file holds, as `boxes_of` gives it."""


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict | list):
        content = json.dumps(content)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def picture(path, size=SIZE, orientation=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    if orientation is not None:
        exif[0x0112] = orientation
    Image.new("RGB", size, "teal").save(path, exif=exif)
    return path


def bndbox(xmin=21, ymin=11, xmax=120, ymax=60):
    return f"<bndbox><xmin>{xmin}</xmin><ymin>{ymin}</ymin><xmax>{xmax}</xmax><ymax>{ymax}</ymax></bndbox>"


def voc_object(name="dog", body=None):
    return f"<object><name>{name}</name>{bndbox() if body is None else body}</object>"


def voc_xml(objects=None, filename="a.jpg", size=SIZE):
    frame = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>" if size else ""
    objects = voc_object() if objects is None else objects
    return f"<annotation><filename>{filename}</filename>{frame}{objects}</annotation>"


def voc_folder(root, xml=None, stem="a"):
    picture(root / "JPEGImages" / f"{stem}.jpg")
    write(root / "Annotations" / f"{stem}.xml", voc_xml(filename=f"{stem}.jpg") if xml is None else xml)
    return root


def coco_image(id=1, file_name="a.jpg", **more):
    return {"id": id, "file_name": file_name, "width": SIZE[0], "height": SIZE[1]} | more


def coco_box(**changes):
    return {"id": 1, "image_id": 1, "category_id": 1, "bbox": [20, 10, 100, 50]} | changes


def coco_document(**sections):
    plain = {"images": [coco_image()], "annotations": [coco_box()], "categories": [{"id": 1, "name": "dog"}]}
    return plain | sections


def coco_file(root, **sections):
    picture(root / "images" / "a.jpg")
    return write(root / "labels.json", coco_document(**sections))


YOLO_ROW = "0 0.35 0.35 0.5 0.5"


def yolo_folder(root, rows=YOLO_ROW, config="names: [dog, cat]\ntrain: images/train\n"):
    picture(root / "images" / "train" / "a.jpg")
    write(root / "labels" / "train" / "a.txt", rows)
    write(root / "data.yaml", config)
    return root


def boxes_of(dataset, digits=3):
    """(picture's stem, class, x1, y1, x2, y2) for each annotation."""
    rows = dataset.annotations
    stems = [image.path.rpartition("/")[2].rpartition(".")[0] for image in dataset.images]
    columns = zip(rows.image, rows.label, rows.boxes.round(digits).tolist(), strict=True)
    return [(stems[image], dataset.classes[label], *box) for image, label, box in columns]


def complaints(dataset):
    return "\n".join(f"{problem.file}: {problem.message}" for problem in dataset.problems)


def members(dataset):
    return {split: [dataset.images[i].name for i in images] for split, images in dataset.splits.items()}


def files_under(root):
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}
