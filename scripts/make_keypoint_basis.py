"""How resources/keypoint-basis.npy was made, from a Pascal VOC folder's train split.

Models hold keypoints that were described with it, so another basis needs a new model format.
"""

import argparse

import numpy as np

import ada_gui as ada
from ada_gui.core.arrays import Matrix
from ada_gui.vision.signatures import BASIS, MIRROR, grey_square, sift

PICTURES, COMPONENTS, BITS = 200, 32, 64


def directions(descriptions: Matrix, rng: np.random.Generator) -> Matrix:
    """(128, BITS): the main components, half whitened, and mixed so that every bit is worth the same."""
    variances, axes = np.linalg.eigh(np.cov(descriptions.T))
    main = axes[:, -COMPONENTS:] * variances[-COMPONENTS:] ** -0.25
    mixes = [np.linalg.qr(rng.normal(size=(COMPONENTS, COMPONENTS)))[0] for _ in range(BITS // COMPONENTS)]
    return main @ np.hstack(mixes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voc")
    images = ada.open_dataset(parser.parse_args().voc, split="train").images[:PICTURES]
    plain = np.concatenate([sift(grey_square(image))[1] for image in images])
    mirrored, rng = plain[:, MIRROR], np.random.default_rng(0)
    even, odd = directions(plain + mirrored, rng), directions(plain - mirrored, rng)
    thresholds = np.r_[np.median(plain @ even, axis=0), np.zeros(BITS)]
    np.save(ada.resource(BASIS), np.vstack([np.hstack([even, odd]), thresholds]).astype(np.float16))


if __name__ == "__main__":
    main()
