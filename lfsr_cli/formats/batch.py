"""Many scenes, each to a folder of its own. A bad one does not stop the rest, and a re-run skips those done."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.images import reading
from lfsr_cli.formats.manifest import contents, is_unfinished, read_manifest
from lfsr_cli.formats.reader import check_exists
from lfsr_cli.formats.survey import input_files, survey
from lfsr_cli.formats.writer import FILE_SUFFIXES

Stamp = dict[str, Any]  # what a result was made from, kept in its manifest
Work = Callable[[Path, Path, Stamp], dict[str, Any]]  # (source, out, stamp) -> what there is to say of the result


class Outcome(NamedTuple):
    scene: str
    status: Literal["done", "skipped", "failed"]
    details: dict[str, Any]  # what `work` gave, or {"error": the message}


class Batch(NamedTuple):
    scenes: dict[str, Path]  # by the name of their output folders
    ignored: tuple[str, ...] = ()


def find_batch(source: Path, *, layout: str | None = None, out: Path | None = None) -> Batch:
    """The scenes in a folder. None if `source` is not a batch, and so is for `read` to judge."""
    check_exists(source)
    if not source.is_dir() or not contents(source) or is_unfinished(source) or read_manifest(source):
        return Batch({})
    scenes = survey(source, layout, out).scenes
    if not scenes or (len(scenes) == 1 and not scenes[0].is_dir()):
        return Batch({})
    if out and not out.is_dir() and (out.exists() or out.suffix.lower() in FILE_SUFFIXES):
        raise LfsrError(f"{source} is a batch, so {out} cannot be one file. Give a folder, or one scene: {scenes[0]}.")
    names = [scene.name if scene.is_dir() else scene.stem for scene in scenes]
    uses = Counter(name.casefold() for name in names)
    named = {
        name if uses[name.casefold()] == 1 or scene.is_dir() else f"{name}_{scene.suffix[1:]}": scene
        for name, scene in zip(names, scenes, strict=True)
    }
    return Batch(named, tuple(entry.name for entry in contents(source) if entry not in scenes))


def fingerprint(source: Path) -> str:
    """Changes when any file of the input does. Sizes and times stand for the contents, which may be gigabytes."""
    with reading(source):
        facts = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in input_files(source)]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]


def make_stamp(source: Path, settings: Mapping[str, Any]) -> Stamp:
    """In the form that it has after a trip through JSON, so that the two compare equal."""
    return {"input_fingerprint": fingerprint(source), "options": json.loads(json.dumps(settings, default=str))}


def run_scene(name: str, source: Path, out: Path, work: Work, settings: Mapping[str, Any], overwrite: bool) -> Outcome:
    """Make `out/name` from one scene of a batch, unless it is there already."""
    try:
        stamp = make_stamp(source, settings)
        if not overwrite and is_done(out / name, stamp):
            return Outcome(name, "skipped", {})
        return Outcome(name, "done", work(source, out / name, stamp))
    except LfsrError as error:
        return Outcome(name, "failed", {"error": str(error)})
    except Exception as error:  # whatever one scene sets off, such as running out of memory, the rest still run
        return Outcome(name, "failed", {"error": f"{source}: {type(error).__name__}: {' '.join(str(error).split())}"})


def shown(options: Mapping[str, Any], key: str) -> str:
    value = options.get(key)
    return "unset" if value is None else "x".join(map(str, value)) if isinstance(value, list) else str(value)


def is_done(out: Path, stamp: Stamp) -> bool:
    """Whether this very result is there. Another result is neither kept in silence nor replaced unasked."""
    if is_unfinished(out) or (manifest := read_manifest(out)) is None:
        return False
    before, now = manifest.get("options") or {}, stamp["options"]
    files = [out / name for name in manifest["files"]]
    changed = next((key for key in {**now, **before} if before.get(key) != now.get(key)), None)
    if changed == "weights":
        cause = f"was made with other weights than {now['model']} has now"
    elif changed:
        cause = f"was made with --{changed.replace('_', '-')} {shown(before, changed)}, not {shown(now, changed)}"
    elif manifest.get("input_fingerprint") != stamp["input_fingerprint"]:
        cause = "was made from another input, or from this one before it changed"
    elif not all(map(Path.is_file, files)) or sum(file.stat().st_size for file in files) != manifest.get("bytes"):
        cause = "has lost or changed files since it was made"
    else:
        return True
    raise LfsrError(f"{out} {cause}. Add --overwrite to make it again, or write elsewhere.")
