"""Writes that a kill or a full disk cannot leave half done."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ada_gui.core.errors import AdaError


def _draft_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".ada-{uuid.uuid4().hex}.part")


@contextmanager
def atomic_file(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """A binary file that replaces `path` only if the block finishes.

    `durable=False` skips the wait for the disk, for files that can be rebuilt after a power cut.
    """
    draft = _draft_beside(path)
    try:
        with draft.open("xb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename, error.filename2 = str(path), None
        raise
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Fail before a long job, rather than after it, if its result cannot go to this file."""
    if path.is_dir():
        raise AdaError(f"{path}: is a folder. Name a file to write.")
    if path.exists() and not path.is_file():
        raise AdaError(f"{path}: is a device or a pipe, and would be replaced. Name an ordinary file.")
    if path.exists() and any(source and source.exists() and path.samefile(source) for source in inputs):
        raise AdaError(f"{path}: is one of the inputs, and would be overwritten. Choose another name.")
    _check_parent(path)


def _check_parent(path: Path) -> None:
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise AdaError(f"{path}: cannot be written, because {folder} is not a writable folder.")


def write_bytes(path: Path, data: bytes) -> None:
    with atomic_file(path) as file:
        file.write(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def check_new_folder(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise AdaError(f"{path}: already exists and is not an empty folder. Choose a new place.")
    if os.path.ismount(path) or path.resolve() == Path.cwd():
        raise AdaError(f"{path}: is in use, and cannot be replaced. Name a new folder inside it.")
    _check_parent(path.resolve())


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """An empty folder that becomes `path` only if the block finishes. It never replaces existing files."""
    path = path.resolve()
    check_new_folder(path)
    draft = _draft_beside(path)
    draft.mkdir()
    try:
        yield draft
        if path.exists():
            path.rmdir()
        draft.rename(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
