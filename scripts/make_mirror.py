"""Measure how the usual backbone's features change when a picture is mirrored, on VOC's train split."""

import argparse

import numpy as np
from scipy.linalg import eigh

import ada_gui as ada
from ada_gui.core.archive import write_arrays
from ada_gui.core.pixels import read_pixels
from ada_gui.core.recipe import DINOV2
from ada_gui.vision.lift.mirror import MIRROR_FILE
from ada_gui.vision.patch_store import BLOCKS
from ada_gui.vision.patches import PatchEncoder

PICTURES, SIZE = 100, (308, 252)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voc")
    encoder, pairs = PatchEncoder(DINOV2), []
    for image in ada.open_dataset(parser.parse_args().voc, split="train").images[:PICTURES]:
        pixels = read_pixels(image, SIZE)
        plain, mirrored = encoder.encode([pixels, pixels[:, ::-1]], BLOCKS).cpu().numpy()
        pairs.append(np.stack([plain, mirrored[:, ::-1]]).reshape(2, -1, plain.shape[-1]))
    both = np.concatenate(pairs, axis=1)
    mean = both.mean(axis=(0, 1), dtype=np.float64)
    plain, mirrored = both - mean
    spread, cross = plain.T @ plain + mirrored.T @ mirrored, plain.T @ mirrored
    spread += 1e-3 * spread.diagonal().mean() * np.eye(len(spread))
    # Each direction's correlation with its mirror image is near 1 or near -1.
    correlations, axes = eigh(cross + cross.T, spread)
    handedness = axes[:, correlations < 0] * len(plain) ** 0.5
    arrays = {"mean": mean, "handedness": handedness, "directions": (spread @ handedness).T / len(plain)}
    write_arrays(
        ada.resource(MIRROR_FILE), {name: array.astype(np.float16) for name, array in arrays.items()}
    )


if __name__ == "__main__":
    main()
