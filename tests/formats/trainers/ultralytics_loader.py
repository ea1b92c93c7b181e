"""Ultralytics' own loader, as a program: a line of JSON in, with a config and a task, and a line out.

It has a process to itself because importing it patches Pillow and torch.
"""

import json
import os
import sys
from pathlib import Path


def load(config, task):
    data = check_det_dataset(config, autodownload=False)
    found = {"names": list(data["names"].values())}
    for split in ("train", "val", "test"):
        found[split] = []
        if not data.get(split):
            continue
        dataset = YOLODataset(data[split], data=data, task=task, augment=False, imgsz=64)
        for index, label in enumerate(dataset.labels):
            assert len(dataset[index]["cls"]) == len(label["cls"])
            pixels = imread(label["im_file"])
            size = pixels.shape[1::-1]
            boxes = xywh2xyxy(label["bboxes"]) * (size * 2)
            inside = [
                pixels[int(y1) : int(y2) + 1, int(x1) : int(x2) + 1] for x1, y1, x2, y2 in boxes.clip(0)
            ]
            found[split].append(
                {
                    "stem": Path(label["im_file"]).stem,
                    "classes": [data["names"][int(number)] for number in label["cls"].ravel()],
                    "boxes": boxes.tolist(),
                    "brightness": [float(part.mean()) for part in inside],
                    "outlines": [(outline * size).tolist() for outline in label["segments"]],
                    "keypoints": []
                    if label["keypoints"] is None
                    else (label["keypoints"] * (*size, 1)).tolist(),
                }
            )
    return found


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_VERBOSE": "false"}
    os.environ["YOLO_CONFIG_DIR"] = sys.argv[1]
    from ultralytics.utils import SETTINGS, USER_CONFIG_DIR

    SETTINGS.update(sync=False)
    for font in ("Arial.ttf", "Arial.Unicode.ttf"):
        (USER_CONFIG_DIR / font).touch()  # or it would try to download them

    from ultralytics.data.dataset import YOLODataset
    from ultralytics.data.utils import check_det_dataset
    from ultralytics.utils.ops import xywh2xyxy
    from ultralytics.utils.patches import imread

    for line in sys.stdin:
        try:
            answer = load(*json.loads(line))
        except Exception as error:
            answer = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(answer), file=answers, flush=True)
