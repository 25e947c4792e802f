"""Files and folders, on disk or inside a zip archive. `scene.zip/views/0.png` is a path like any other."""

import io
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import BinaryIO, NamedTuple

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.limits import check_packing

LITTER = {"thumbs.db", "desktop.ini", "lost+found", "__macosx", "@eadir", "system volume information"}
Parts = tuple[str, ...]


class Archive(NamedTuple):
    zip: zipfile.ZipFile
    files: dict[Parts, zipfile.ZipInfo]
    folders: dict[Parts, set[str]]


def damaged(path: Path) -> LfsrError:
    return LfsrError(f"{path} is damaged, cut short or not what its suffix says. Copy or export it again.")


class UnsupportedError(Exception):
    """A sound file that lfsr cannot take. The message follows the file's name."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report whatever the system or a decoder raises as a fault of this file."""
    try:
        yield
    except LfsrError:
        raise
    except UnsupportedError as cause:
        raise LfsrError(f"{path} {cause}") from None
    except MemoryError:
        raise LfsrError(f"{path} does not fit in memory. Scale it down, or free some memory.") from None
    except (PermissionError, FileNotFoundError) as error:
        raise LfsrError(f"cannot read {path}: {error.strerror}. Check the path and its permissions.") from None
    except Exception as error:  # each decoder has its own set of exceptions for a broken file
        raise damaged(path) from error


def archive_of(path: Path) -> Path | None:
    """The zip file that the path is, or leads into."""
    if ".zip" not in str(path).lower():
        return None
    return next((each for each in (path, *path.parents) if each.suffix.lower() == ".zip" and each.is_file()), None)


def located(path: Path) -> tuple[Archive, Parts] | None:
    if (file := archive_of(path)) is None:
        return None
    with reading(file):
        status = file.stat()
        return open_archive(file.resolve(), status.st_size, status.st_ctime_ns), path.relative_to(file).parts


@lru_cache(2)
def open_archive(file: Path, *version: int) -> Archive:
    """Kept, or each of a thousand views would read the whole index again."""
    archive = Archive(zipfile.ZipFile(file), {}, defaultdict(set, {(): set()}))
    for member in archive.zip.infolist():
        name = PureWindowsPath(member.filename)  # which knows both kinds of slash
        if not member.filename.endswith(("/", "\\")):
            archive.files[parts := name.parts[bool(name.anchor) :]] = member
            for depth, part in enumerate(parts):
                archive.folders[parts[:depth]].add(part)
    return archive


def is_folder(path: Path) -> bool:
    if found := archive_of(path) not in (None, path) and located(path):
        return found[1] in found[0].folders
    return path.is_dir() or archive_of(path) == path


def is_file(path: Path) -> bool:
    return found[1] in found[0].files if (found := located(path)) else path.is_file()


def contents(folder: Path) -> list[Path]:
    """What a person would say is in the folder: not hidden files, nor what systems leave behind."""
    with reading(folder):
        found = located(folder)
        names = found[0].folders.get(found[1], ()) if found else [path.name for path in folder.iterdir()]
    return sorted(folder / name for name in names if name[0] not in ".$" and name.lower() not in LITTER)


def open_file(path: Path) -> BinaryIO:
    """An archive's member is unpacked into memory, which also tests its checksum."""
    if (found := located(path)) is None:
        return path.open("rb")
    archive, parts = found
    member = archive.files[parts]
    check_packing(member, path)
    try:
        with archive.zip.open(member) as file:
            return io.BytesIO(file.read(member.file_size))
    except RuntimeError as error:
        raise UnsupportedError("is encrypted, or packed in a way that lfsr cannot undo. Unpack it first.") from error


def checksum(path: Path) -> tuple[int, int]:
    """The size and the CRC-32 of a file's contents."""
    if found := located(path):
        member = found[0].files[found[1]]
        return member.file_size, member.CRC
    crc = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            crc = zlib.crc32(block, crc)
        return file.tell(), crc
