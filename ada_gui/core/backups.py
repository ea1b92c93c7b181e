"""Changing several of the user's files as one step, which a backup outside their folder can take back.

The backup is on the disk before the first file changes, and is marked as unfinished until the last one has.
"""

import errno
import hashlib
import os
import re
import shutil
import stat
import time
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec
import platformdirs

from ada_gui.core.errors import AdaError
from ada_gui.core.files import atomic_file, is_running, remove_abandoned_drafts
from ada_gui.core.progress import Progress, silent, track
from ada_gui.core.words import count, listed

KEPT = 50
"""How many of one dataset's backups are kept."""
_UNFINISHED, _FINISHED, _RESTORED = ".unfinished.zip", ".zip", ".restored.zip"
_MANIFEST = "manifest.json"


class FileChange(NamedTuple):
    """None stands for a file that is not there."""

    path: Path
    before: bytes | None
    after: bytes | None


class _File(msgspec.Struct):
    path: str
    member: str | None
    """Its old contents' name in the backup."""
    after: str | None
    mode: int | None


class _Manifest(msgspec.Struct):
    version: int
    source: str
    time: str
    process: int
    files: list[_File]


@dataclass(frozen=True)
class Backup:
    path: Path
    source: Path
    """The dataset, as it was opened."""
    time: str
    process: int
    files: Sequence[_File]

    @property
    def unfinished(self) -> bool:
        return self.path.name.endswith(_UNFINISHED)

    def concerns(self, dataset: Path) -> bool:
        """Whether it has files of this dataset, by whichever folder or file that is opened."""
        place = dataset.resolve()
        if place.is_file() and place.suffix.lower() in (".yaml", ".yml", ".data"):
            place = place.parent
        return place.is_relative_to(self.source) or any(
            Path(f.path).is_relative_to(place) for f in self.files
        )


def backup_folder() -> Path:
    return platformdirs.user_data_path("ada", appauthor=False) / "backups"


def backups_of(dataset: Path, *, unfinished: bool = False) -> list[Backup]:
    """Those that have not been restored, the latest first."""
    found = []
    for path in sorted(backup_folder().glob(f"*{_UNFINISHED if unfinished else _FINISHED}"), reverse=True):
        with suppress(AdaError):
            if not path.name.endswith(_RESTORED) and (backup := read_backup(path)).concerns(dataset):
                found.append(backup)
    return found


def read_backup(path: Path) -> Backup:
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = msgspec.json.decode(archive.read(_MANIFEST), type=_Manifest)
    except (OSError, KeyError, zipfile.BadZipFile, msgspec.DecodeError) as error:
        raise AdaError(f"{path}: is not a backup of ADA's, or is damaged ({error}).") from error
    return Backup(path, Path(manifest.source), manifest.time, manifest.process, manifest.files)


def change_files(changes: Sequence[FileChange], source: Path, progress: Progress = silent) -> Backup:
    """Make all the changes, or on any failure none."""
    for change in changes:
        _check_changeable(change)
    backup = _back_up(changes, source, _UNFINISHED)
    try:
        for change in track(changes, "Saving", progress):
            _put(change.path, change.after)
    except BaseException:
        with suppress(AdaError, OSError):  # It stays unfinished, which the next opening says.
            restore(backup)
        raise
    for old in [each for each in backups_of(source) if each.source == backup.source][KEPT:]:
        old.path.unlink()
    return _mark(backup, _FINISHED)


def restore(backup: Backup, *, force: bool = False, progress: Progress = silent) -> list[Path]:
    """Put the files back, and return those that differed. Later edits stop it, unless `force`d."""
    if backup.unfinished and backup.process != os.getpid() and is_running(backup.process) and not force:
        raise AdaError(
            f"{backup.source}: another ADA may be saving to it. Wait, or use `ada restore --force`."
        )
    pairs = [(file, change) for file, change in _undoing(backup) if change.before != change.after]
    edited = [change for file, change in pairs if _digest(change.before) != file.after]
    if edited and not force:
        raise AdaError(
            f"{backup.source}: {count(len(edited), 'file')} changed after that save "
            f"({listed([change.path.name for change in edited], 3)}). `ada restore --force` goes on."
        )
    if edited:
        _back_up(edited, backup.source, _RESTORED)
    # A kill from here on leaves some files old and some new, as one in mid-save does.
    backup = _mark(backup, _UNFINISHED)
    for file, change in track(pairs, "Restoring", progress):
        _put(change.path, change.after)
        if change.before is None and file.mode is not None:
            change.path.chmod(file.mode)
    for folder in {Path(file.path).parent for file in backup.files}:
        remove_abandoned_drafts(folder)
    _mark(backup, _RESTORED)
    return [change.path for _, change in pairs]


def contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _undoing(backup: Backup) -> Iterator[tuple[_File, FileChange]]:
    with zipfile.ZipFile(backup.path) as archive:
        for file in backup.files:
            old = None if file.member is None else archive.read(file.member)
            yield file, FileChange(Path(file.path), contents(Path(file.path)), old)


def _digest(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


def _check_changeable(change: FileChange) -> None:
    path = change.path.resolve()
    if contents(path) != change.before:
        raise AdaError(f"{change.path}: has changed since it was read. Open the dataset again.")
    folder = next(parent for parent in path.parents if parent.exists())
    locked = path.exists() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK))
    if locked or not os.access(folder, os.W_OK):
        raise AdaError(
            f"{path if locked else folder}: is read-only. Make it writable, or export the dataset."
        )


def _back_up(changes: Sequence[FileChange], source: Path, ending: str) -> Backup:
    source, now = source.resolve(), time.time_ns()
    places = [change.path.resolve() for change in changes]
    shared = os.path.commonpath([place.parent for place in places])
    files = [
        _File(
            str(place),
            None if change.before is None else f"files/{place.relative_to(shared).as_posix()}",
            _digest(change.after),
            None if change.before is None else stat.S_IMODE(place.stat().st_mode),
        )
        for place, change in zip(places, changes, strict=True)
    ]
    manifest = _Manifest(1, str(source), time.strftime("%Y-%m-%d %H:%M"), os.getpid(), files)
    name = re.sub(r"[^\w-]+", "_", source.stem)[:40]
    stamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime(now // 10**9))
    path = backup_folder() / f"{stamp}-{now % 10**9:09}-{name}{ending}"
    with (
        atomic_file(path) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_MANIFEST, msgspec.json.encode(manifest))
        for file, change in zip(files, changes, strict=True):
            if file.member is not None and change.before is not None:
                archive.writestr(file.member, change.before)
    return Backup(path, source, manifest.time, manifest.process, files)


def _mark(backup: Backup, ending: str) -> Backup:
    path = backup.path.rename(backup.path.with_name(backup.path.name.partition(".")[0] + ending))
    return Backup(path, backup.source, backup.time, backup.process, backup.files)


def _put(path: Path, data: bytes | None) -> None:
    """A link is followed, and the file keeps its permissions and its owner."""
    path = path.resolve()
    if data is None:
        path.unlink(missing_ok=True)
        return
    old = path.stat() if path.exists() else None
    # A draft made beside the backups leaves nothing in the user's folder, even after a kill.
    # On Windows it would bring that folder's access rights along.
    near = old is not None and os.name == "posix" and old.st_dev == backup_folder().stat().st_dev
    try:
        _write(path, data, old, backup_folder() if near else None)
    except OSError as error:
        if error.errno != errno.EXDEV:  # One disk can be mounted twice, as in a container.
            raise
        _write(path, data, old, None)


def _write(path: Path, data: bytes, old: os.stat_result | None, drafts: Path | None) -> None:
    with atomic_file(path, sweep=False, drafts=drafts) as file:
        file.write(data)
        if old is not None:
            shutil.copymode(path, file.name)
            with suppress(OSError, AttributeError):
                os.chown(file.name, old.st_uid, old.st_gid)
