"""`lightfield.json`, which marks a folder as a finished output and lists the files that lfsr wrote there."""

import json
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

import msgspec

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.storage import contents, is_file, open_file, reading

MANIFEST = "lightfield.json"
FORMAT_VERSION = 2
BY_TIMES = "times:"  # marks a fingerprint of version 1
STAGING = ".lfsr-staging"  # inside the output folder
JOURNAL = f"{STAGING}/moving.json"  # exists only while files move into place

Manifest = dict[str, Any]
Count = Annotated[int, msgspec.Meta(ge=1)]


class Contents(msgspec.Struct, frozen=True):
    """The entries by which a folder is read. The rest say how it was made."""

    layout: str
    grid: tuple[Count, Count]
    files: list[str]  # the views come first, row by row
    channels: Annotated[int, msgspec.Meta(ge=1, le=4)] | None = None
    ordered: bool = True

    @property
    def view_count(self) -> int:
        """Of files that hold views."""
        return self.grid[0] * self.grid[1] if self.layout == "views" else 1


def read_manifest(folder: Path) -> Manifest | None:
    """The folder's manifest; None if it has none, or only another tool's file of that name."""
    path = folder / MANIFEST
    if not is_file(path):
        return None
    with reading(path), open_file(path) as file:
        text = file.read()
    try:
        manifest = json.loads(text)
        if not isinstance(manifest, dict) or manifest.get("format") != "lfsr":
            return None
        if manifest["format_version"] > FORMAT_VERSION:
            raise LfsrError(f"{path} has format version {manifest['format_version']}. Upgrade lfsr to read it.")
        listed = msgspec.convert(manifest, Contents)
        if len(listed.files) >= listed.view_count and all(map(is_inside, listed.files)):
            return upgraded(manifest)
    except (ValueError, KeyError, TypeError):
        pass
    raise LfsrError(f"{path} is damaged. Delete it, and lfsr goes by the files' names.")


def upgraded(manifest: Manifest) -> Manifest:
    """Version 1 had no alpha, and its fingerprint was of the input's sizes and times, not of its contents."""
    if manifest["format_version"] == 1:
        return manifest | {"format_version": 2, "input_fingerprint": f"{BY_TIMES}{manifest.get('input_fingerprint')}"}
    return manifest


def listed_views(folder: Path, manifest: Manifest) -> list[Path]:
    listed = msgspec.convert(manifest, Contents)
    files = [folder / name for name in listed.files[: listed.view_count]]
    if missing := next((file for file in files if not is_file(file)), None):
        raise LfsrError(f"{missing} is missing. Restore it, or delete {MANIFEST} to read the files that are there.")
    return files


def is_inside(name: str) -> bool:
    """Whether a listed name stays within its folder. Listed files are deleted by --overwrite."""
    path = PureWindowsPath(name)  # which knows both kinds of slash
    return bool(path.parts) and not path.anchor and ".." not in path.parts


def is_unfinished(folder: Path) -> bool:
    """Whether a run into this folder stopped, or is still going, and left no whole light field in it."""
    started = (folder / STAGING).exists() and not (folder / MANIFEST).exists()
    return (folder / JOURNAL).exists() or (started and not contents(folder))


def encode_manifest(entries: Manifest) -> bytes:
    """One key a line, so that a list of 289 places does not take a thousand."""
    entries = {"format": "lfsr", "format_version": FORMAT_VERSION, **entries}
    lines = (f"  {json.dumps(key)}: {json.dumps(value, default=str)}" for key, value in entries.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()
