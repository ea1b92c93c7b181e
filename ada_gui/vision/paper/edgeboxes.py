"""EdgeBoxes (Zitnick and Dollár, 2014) over colour gradients or a structured forest's edges."""

from typing import Any

import cv2
import numpy as np

from ada_gui.core.arrays import Boxes, Matrix, Pixels, Vector
from ada_gui.core.boxes import as_boxes, from_xywh
from ada_gui.core.errors import AdaError

BLUR = 1.5
"""Pixels. Texture makes many short edges, which EdgeBoxes would take for objects."""
STRONG_EDGE = 99.0
"""The percentile of a picture's gradients that counts as a certain edge."""
FAINTEST_STRONG_EDGE = 8.0
"""Keeps the noise of a blank picture from being stretched into edges."""


def gradient_edges(pixels: Pixels) -> tuple[Matrix, Matrix]:
    """(strength in 0..1, normal in 0..pi with y down) of the colour gradient, thinned to one pixel."""
    lab = cv2.GaussianBlur(cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab), (0, 0), BLUR)
    dx, dy = cv2.Sobel(lab, -1, 1, 0), cv2.Sobel(lab, -1, 0, 1)
    # The colour structure tensor: its leading eigenvector is the direction of fastest change.
    xx, yy, xy = (np.einsum("ijk,ijk->ij", a, b) for a, b in ((dx, dx), (dy, dy), (dx, dy)))
    strength = np.sqrt((xx + yy + np.hypot(xx - yy, 2 * xy)) / 2)
    normal = np.arctan2(2 * xy, xx - yy) / 2 % np.float32(np.pi)
    y, x = np.indices(strength.shape, np.float32)
    across, down = np.cos(normal), np.sin(normal)
    ahead, behind = (
        cv2.remap(strength, x + side * across, y + side * down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        for side in (1, -1)
    )
    ridge = (strength >= ahead) & (strength > behind)
    certain = max(float(np.percentile(strength, STRONG_EDGE)), FAINTEST_STRONG_EDGE)
    return (strength * ridge / certain).clip(0, 1), normal


def load_forest(path: str) -> Any:
    """The structured edge detector in OpenCV's `model.yml.gz`."""
    try:
        # OpenCV divides by the number of trees unchecked, so any other YAML file would end the process.
        storage = cv2.FileStorage(path, cv2.FILE_STORAGE_READ)
        if storage.getNode("options").getNode("numberOfTrees").real() >= 1:
            return cv2.ximgproc.createStructuredEdgeDetection(path)
    except (cv2.error, SystemError):
        pass
    raise AdaError(
        f"{path}: not a structured forest. Use model.yml.gz from the opencv_extra repository "
        "(testdata/cv/ximgproc), or leave the edge model out."
    )


def forest_edges(forest: Any, pixels: Pixels) -> tuple[Matrix, Matrix]:
    """As `gradient_edges`, from the structured forest."""
    strength = forest.detectEdges(pixels.astype(np.float32) / 255)
    normal = forest.computeOrientation(strength)
    return forest.edgesNms(strength, normal), normal


def edge_boxes(strength: Matrix, normal: Matrix, count: int) -> tuple[Boxes, Vector]:
    """Up to `count` boxes that wholly enclose many contours, best first, and their scores."""
    # A finder keeps state from its last picture, so each picture gets a new one.
    finder = cv2.ximgproc.createEdgeBoxes(maxBoxes=count)
    found, scores = finder.getBoundingBoxes(strength, normal)
    if len(found) == 0:
        return as_boxes([]), np.empty(0)
    return from_xywh(as_boxes(found) - [1, 1, 0, 0]), np.ravel(scores)  # OpenCV counts these from 1.
