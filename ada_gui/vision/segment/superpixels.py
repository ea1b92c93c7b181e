"""Fine superpixels, their colours and their backbone features: the nodes on which segments are cut."""

import cv2
import numpy as np
from scipy import sparse

from ada_gui.core.arrays import Indices, Matrix
from ada_gui.vision.segment.features import DEPTHS, DETAIL, FeatureMap

SIDE = 14
"""Of a typical superpixel, in pixels of detail."""


def fine_superpixels(features: FeatureMap) -> Indices:
    """SLIC's superpixels, numbered without gaps, at the size of the detail."""
    lab = cv2.cvtColor(features.detail, cv2.COLOR_RGB2Lab)
    # OpenCV crashes on a picture narrower than one region.
    slic = cv2.ximgproc.createSuperpixelSLIC(lab, cv2.ximgproc.SLIC, min(SIDE, *lab.shape[:2]), 15.0)
    slic.iterate(4)
    slic.enforceLabelConnectivity(25)
    return np.unique(slic.getLabels(), return_inverse=True)[1].reshape(lab.shape[:2])


def superpixel_means(features: FeatureMap, ids: Indices) -> tuple[Matrix, Matrix]:
    """Each superpixel's mean last-block features, and its mean Lab colour and position, in 0..1."""
    rows, columns, channels = features.codes.shape
    y, x = np.indices(ids.shape)
    patch = (y // DETAIL) * columns + x // DETAIL
    areas = np.bincount(ids.ravel())
    cover = sparse.csr_array((np.ones(ids.size, np.float32), (ids.ravel(), patch.ravel())))
    last_block = features.values().reshape(rows * columns, DEPTHS, channels // DEPTHS)[:, -1]
    lab = cv2.cvtColor(features.detail, cv2.COLOR_RGB2Lab) / 255
    planes = [*lab.transpose(2, 0, 1), (x + 0.5) / ids.shape[1], (y + 0.5) / ids.shape[0]]
    plain = np.column_stack([np.bincount(ids.ravel(), plane.ravel()) for plane in planes])
    return cover @ last_block / areas[:, None], plain / areas[:, None]
