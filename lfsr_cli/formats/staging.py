"""Put output in place whole or not at all, and never over the input or a file that lfsr did not write.

A folder's files are made in a hidden folder inside it, since it may be a mount point, a link or `.`. Then the earlier
output moves aside and the new one moves in, `lightfield.json` last. A journal lets that be undone, at once after an
error or Ctrl-C, or by the next run after a kill.
"""

import errno
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from glob import escape
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.listing import files_to_spare
from lfsr_cli.formats.manifest import JOURNAL, MANIFEST, STAGING, is_inside, read_manifest
from lfsr_cli.formats.storage import contents

LOCK = ".lfsr-lock"


@contextmanager
def writing(out: Path) -> Iterator[None]:
    """Report the system's refusal in one line, and take away the empty folders made on the way to `out`."""
    made: list[Path] = []
    try:
        made = list(takewhile(lambda folder: not folder.exists(), (out, *out.parents)))
        yield
    except OSError as error:
        remedy = "Free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Check the path's permissions"
        raise LfsrError(f"cannot write {out}: {error.strerror or error}. {remedy}, or write elsewhere.") from None
    finally:
        for folder in made:
            with suppress(OSError):
                folder.rmdir()


def check_space(out: Path, needed: float) -> None:
    with writing(out):
        free = shutil.disk_usage(next(path for path in (out, *out.absolute().parents) if path.exists())).free
    if needed > free:
        raise LfsrError(
            f"{out} needs about {needed / 1e6:,.1f} MB, but its disk has {free / 1e6:,.1f} MB free. "
            "Free some space, or write elsewhere."
        )


def check_spares_input(targets: Iterable[Path], source: Path | None) -> None:
    existing = [target for target in targets if target.exists()]
    if existing and source is not None:
        # Compared by inode, which sees through links and through file systems that ignore case.
        inputs = {identity(path) for path in files_to_spare(source) if path.exists()}
        for target in existing:
            if identity(target) in inputs:
                raise LfsrError(f"{target} is the input, or part of it. Write somewhere else.")


def identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def check_file_destination(path: Path, *, overwrite: bool, source: Path | None = None) -> None:
    """Refuse to write one file over the input, over a folder, or unasked over an existing file."""
    with writing(path):
        check_spares_input([path], source)
        if path.exists() and not path.is_file():
            raise LfsrError(f"{path} is not a regular file. Give the name of a file to write.")
        if os.path.lexists(path) and not overwrite:
            raise taken(path)


def taken(path: Path) -> LfsrError:
    return LfsrError(f"{path} exists. Add --overwrite to replace it, or choose another name.")


@contextmanager
def staged_file(path: Path, *, overwrite: bool) -> Iterator[BinaryIO]:
    """A file that takes its name only when it is complete, and without `overwrite` only if that is still free."""
    with writing(path):
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        prefix = f".{target.name[:50]}.lfsr-"
        for abandoned in target.parent.glob(f"{escape(prefix)}*") if len(target.name) <= 50 else ():
            abandoned.unlink(missing_ok=True)
        part = target.with_name(prefix + os.urandom(4).hex())
        try:
            with part.open("xb") as file:
                yield file
            if overwrite:
                part.replace(target)
            elif not claim(target, part):
                raise taken(path)
        finally:
            part.unlink(missing_ok=True)


def claim(target: Path, part: Path) -> bool:
    """Give a file a name that nothing has. A hard link does so in one step, where the file system has them."""
    try:
        target.hardlink_to(part)
    except OSError:
        if os.path.lexists(target):
            return False
        part.replace(target)
    return True


def save_file(path: Path, data: bytes, *, overwrite: bool = True) -> None:
    with staged_file(Path(path), overwrite=overwrite) as file:
        file.write(data)


def earlier_files(out: Path) -> list[str]:
    """What lfsr wrote in this folder before, the manifest first."""
    manifest = read_manifest(out)
    return [name for name in (MANIFEST, *manifest["files"]) if (out / name).is_file()] if manifest else []


def check_folder_destination(out: Path, names: Iterable[str], *, overwrite: bool, source: Path | None) -> None:
    with writing(out):
        check_spares_input([out], source)
        if not out.exists() or (out / JOURNAL).exists():  # an interrupted move is undone, then checked
            return
        if not out.is_dir():
            raise LfsrError(f"{out} is a file. Give a folder for the output.")
        if contents(out) and not overwrite:
            raise LfsrError(f"{out} is not empty. Choose another folder, or add --overwrite to replace lfsr's files.")
        earlier = earlier_files(out)
        check_spares_input([out / name for name in (*earlier, *names)], source)
        for name in sorted({*names, MANIFEST} - set(earlier)):
            if os.path.lexists(out / name):
                raise LfsrError(f"{out / name} was not written by lfsr, so it stays. Move it, or write elsewhere.")


@contextmanager
def staged_folder(out: Path, names: list[str], *, overwrite: bool, source: Path | None) -> Iterator[Path]:
    """A hidden folder to fill, manifest included. When the block ends well, its files replace lfsr's in `out`."""
    check_folder_destination(out, names, overwrite=overwrite, source=source)
    with writing(out), locked(out):
        new, old = out / STAGING / "new", out / STAGING / "old"
        discard_staging(out)
        try:
            check_folder_destination(out, names, overwrite=overwrite, source=source)
            new.mkdir(parents=True)
            yield new
            made = files_under(new)
            check_folder_destination(out, made, overwrite=True, source=source)
            save_file(out / JOURNAL, json.dumps(made).encode())
            move(earlier_files(out), out, old)
            move(made, new, out)
            (out / JOURNAL).unlink()
        finally:
            discard_staging(out)


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """Keep a second run out. The system frees the lock when a run is killed."""
    out.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(out / LOCK).acquire(blocking=False)
    except Timeout:
        raise LfsrError(f"another lfsr is writing {out}. Wait for it, or write elsewhere.") from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):
                (out / LOCK).unlink()


def discard_staging(out: Path) -> None:
    """Undo an unfinished move, if there was one. Safe to repeat, should this too be interrupted."""
    new, old = out / STAGING / "new", out / STAGING / "old"
    if (out / JOURNAL).exists():
        listed = [name for name in reversed(json.loads((out / JOURNAL).read_bytes())) if is_inside(name)]
        move([name for name in listed if (out / name).exists() and not (new / name).exists()], out, new)
        remove_emptied(listed, out)
        move(files_under(old), old, out)
        (out / JOURNAL).unlink()
    if (out / STAGING).exists():
        shutil.rmtree(out / STAGING)


def files_under(folder: Path) -> list[str]:
    """Relative names, the manifest last."""
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return sorted(names, key=lambda name: (name == MANIFEST, name))


def move(names: list[str], origin: Path, destination: Path) -> None:
    for name in names:
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        (origin / name).replace(destination / name)
    remove_emptied(names, origin)


def remove_emptied(names: list[str], folder: Path) -> None:
    """Remove the subfolders that held these files, if nothing else is in them."""
    for parent in {(folder / name).parent for name in names} - {folder}:
        with suppress(OSError):
            parent.rmdir()
