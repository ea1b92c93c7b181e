"""Arrays plus JSON in one zip file: how models and cache entries are stored. Nothing in one can run code."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from ada_gui.core.arrays import Arrays
from ada_gui.core.errors import AdaError
from ada_gui.core.files import atomic_file

MAX_BYTES = 4 << 30
"""Unpacked size past which a file is refused unread."""

Header = TypeVar("Header")


class DamagedArchive(AdaError):
    """The file is not an archive of ours, or its checksums fail."""


class _Stamp(msgspec.Struct):
    kind: str
    version: int
    header: msgspec.Raw


def write_arrays(path: Path, arrays: Mapping[str, NDArray[Any]], *, durable: bool = True) -> None:
    with atomic_file(path, durable=durable) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            # A bare ZipInfo has a fixed date, so equal arrays give equal files.
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def read_arrays(path: Path) -> Arrays:
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise ValueError(f"it unpacks to over {MAX_BYTES >> 30} GB")
                # A member is read whole, so that its checksum is tested before its header is believed.
                return {
                    name.removesuffix(".npy"): np.lib.format.read_array(
                        io.BytesIO(archive.read(name)), allow_pickle=False
                    )
                    for name in archive.namelist()
                }
        except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, OSError, RuntimeError) as error:
            raise DamagedArchive(f"{path}: not an ADA file, or damaged ({error}).") from error


def write_document(path: Path, kind: str, version: int, header: object, arrays: Mapping[str, Any]) -> None:
    """Store something that users keep, stamped with its kind and format version."""
    stamp = msgspec.json.encode(_Stamp(kind, version, msgspec.Raw(msgspec.json.encode(header))))
    write_arrays(path, {"json": np.frombuffer(stamp, np.uint8), **arrays})


def read_document(path: Path, kind: str, version: int, header_type: type[Header]) -> tuple[Header, Arrays]:
    """The header and arrays of a file of this kind, written by this format version or an older one."""
    arrays = read_arrays(path)
    try:
        stamp = msgspec.json.decode(arrays.pop("json").tobytes(), type=_Stamp)
        if stamp.kind != kind:
            raise AdaError(f"{path}: holds a {stamp.kind}, not a {kind}.")
        if stamp.version > version:
            raise AdaError(
                f"{path}: was saved by a newer ADA (format {stamp.version}; this one reads {version}). "
                "Upgrade ADA to open it."
            )
        return msgspec.json.decode(stamp.header, type=header_type), arrays
    except (KeyError, msgspec.DecodeError) as error:
        raise DamagedArchive(f"{path}: not an ADA {kind}, or damaged ({error}).") from error
