"""Each picture's signature, from the cache or made now."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from ada_gui.core.cache import Shelf, digest, image_digest
from ada_gui.core.dataset import Image
from ada_gui.core.errors import ImageError
from ada_gui.core.progress import Progress, Step, silent, track
from ada_gui.core.signatures import KEYPOINTS, Signatures, blank_signatures

SHELF = Shelf("signatures")
STAGE = "Recognising pictures"
QUICKLY_MADE, QUICKLY_READ = 300, 20_000
MOST_THREADS = 4
"""Each holds a whole picture while it decodes."""


def are_at_hand(images: Sequence[Image]) -> bool:
    """Whether their signatures can be had in a few seconds. A few pictures speak for the rest."""
    if len(images) <= QUICKLY_MADE:
        return True
    try:
        return len(images) <= QUICKLY_READ and all(map(SHELF.has, images[:: len(images) // 8]))
    except ImageError:
        return False


def signatures_of(images: Sequence[Image], progress: Progress = silent) -> Signatures:
    """A picture that cannot be read has no keypoints. Whatever needs its pixels will report it."""
    signatures, lacking = blank_signatures(len(images), KEYPOINTS), []
    # Entries hold plain bytes, because numpy is slow to read a record's type from a file.
    raw = signatures.view("u1").reshape(len(images), signatures.itemsize)
    for index, image in enumerate(track(images, STAGE, progress)):
        try:
            if entry := SHELF.get(image):
                raw[index] = entry["record"]
            else:
                signatures["digest"][index] = image_digest(image)
                lacking.append(index)
        except ImageError:
            signatures["digest"][index] = digest(image.path)
    if not lacking:
        return signatures
    from ada_gui.vision.signatures import signature_of

    def make(index: int) -> None:
        with suppress(ImageError, OSError):  # With no cache to write to, they are made anew each time.
            made = signature_of(images[index])
            made["digest"] = signatures["digest"][index]
            signatures[index] = made[0]
            SHELF.put(images[index], {"record": raw[index]})

    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS))
    try:
        for done, _ in enumerate(pool.map(make, lacking), 1):
            progress(Step(STAGE, done, len(lacking)))
    finally:
        pool.shutdown(cancel_futures=True)
    return signatures
