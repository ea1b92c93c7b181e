"""The list that ports of YOLOv3 and v4 take: `picture x1,y1,x2,y2,class ...` on each line."""

import os
import re

from ada_gui.formats.files.class_lists import name_files_in, read_names
from ada_gui.formats.files.contents import number, read_lines
from ada_gui.formats.lists.reader import ListFormat, Listing, Picture, Shape

_BOX = r"\s(-?[\d.]+),(-?[\d.]+),(-?[\d.]+),(-?[\d.]+),(\d+)(?!\S)"


def _load(file: str) -> Listing:
    lists = name_files_in(os.path.dirname(file))
    return Listing(read_lines(file), _picture, read_names(lists[0]) if lists else {})


def _picture(line: str) -> Picture:
    shapes = [Shape(int(index), list(map(number, box))) for *box, index in re.findall(_BOX, line)]
    return Picture(re.sub(_BOX, "", line), shapes)


FORMAT = ListFormat("keras-yolo", "a YOLOv3 annotation list", (".txt",), rf"\.[A-Za-z]{{3,4}}{_BOX}", _load)
