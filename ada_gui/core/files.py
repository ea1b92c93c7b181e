"""Writes that a kill or a full disk cannot leave half done."""

import errno
import os
import platform
import re
import shutil
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ada_gui.core.errors import AdaError

_MACHINE = f"{zlib.crc32(platform.node().encode()):08x}"
_DRAFT = re.compile(rf"\.ada-{_MACHINE}-(\d+)-\w+\.part")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _draft_beside(path: Path) -> Path:
    """A hidden name that says who is writing, so that a later run can tell whether it was abandoned."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".ada-{_MACHINE}-{os.getpid()}-{uuid.uuid4().hex}.part")


def remove_abandoned_drafts(folder: Path) -> None:
    """Delete what killed processes of this computer left half written."""
    with suppress(OSError):
        for name in os.listdir(folder):
            if (draft := _DRAFT.fullmatch(name)) and not is_running(int(draft[1])):
                if (folder / name).is_dir():
                    shutil.rmtree(folder / name, ignore_errors=True)
                else:
                    (folder / name).unlink(missing_ok=True)


def is_running(process: int) -> bool:
    import psutil

    return bool(psutil.pid_exists(process))


def _blame(error: OSError, draft: Path, path: Path) -> None:
    """Name the place that the user chose. A copy that finds the disk full would name the file it reads."""
    if error.errno in _NO_ROOM or error.filename is None or str(error.filename).startswith(str(draft)):
        error.filename, error.filename2 = str(path), None


@contextmanager
def atomic_file(
    path: Path, *, durable: bool = True, sweep: bool = True, drafts: Path | None = None
) -> Iterator[BinaryIO]:
    """A binary file that replaces `path` only if the block finishes.

    `durable=False` skips the wait for the disk, for files that can be rebuilt after a power cut.
    `sweep=False` skips the look for abandoned drafts, for a caller that writes many files into one folder.
    `drafts` is another folder of the same disk to write in meanwhile.
    """
    if sweep:
        remove_abandoned_drafts(path.parent)
    draft = _draft_beside(drafts / path.name if drafts else path)
    try:
        with draft.open("xb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        _blame(error, draft, path)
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
    remove_abandoned_drafts(path)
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
    remove_abandoned_drafts(path.parent)
    draft = _draft_beside(path)
    try:
        draft.mkdir()
        yield draft
        if path.exists():
            path.rmdir()
        draft.rename(path)
    except OSError as error:
        _blame(error, draft, path)
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
