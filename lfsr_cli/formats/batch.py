"""Many scenes, each to a folder of its own. A bad one does not stop the rest, and a re-run skips those done."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Mapping
from functools import lru_cache
from os.path import commonpath
from pathlib import Path
from typing import Any, Literal, NamedTuple

from lfsr_cli.errors import LfsrError
from lfsr_cli.formats.arrays import file_of, scenes_of
from lfsr_cli.formats.listing import Listing, input_files, list_folder
from lfsr_cli.formats.manifest import BY_TIMES, is_unfinished, read_manifest
from lfsr_cli.formats.reader import check_exists
from lfsr_cli.formats.storage import archive_of, checksum, contents, is_folder, reading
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
    """The scenes in a folder or a file. None if `source` is not a batch, and so is for `read` to judge."""
    check_exists(source)
    if is_folder(source) and (not contents(source) or is_unfinished(source) or read_manifest(source)):
        return Batch({})
    views, entries, ignored = list_folder(source, layout, out) if is_folder(source) else Listing([], [source], [])
    scenes = [scene for entry in entries for scene in scenes_of(entry)]
    if views or not scenes or (len(scenes) == 1 and not scenes[0].is_dir()):
        return Batch({})
    if out and not out.is_dir() and (out.exists() or out.suffix.lower() in FILE_SUFFIXES):
        raise LfsrError(f"{source} is a batch, so {out} cannot be one file. Give a folder, or one scene: {scenes[0]}.")
    return Batch(output_names(scenes), tuple(entry.relative_to(source).as_posix() for entry in ignored))


def output_names(scenes: list[Path]) -> dict[str, Path]:
    """Each scene's path below the folder that all share, without its suffix. No two differ in case alone."""
    root = Path(commonpath([scene.absolute().parent for scene in scenes]))
    files = {scene for scene in scenes if not is_folder(scene) or archive_of(scene) == scene}
    names = [
        (without_suffix(path, file_of(scene) != scene) if scene in files else path).as_posix()
        for scene, path in ((scene, scene.absolute().relative_to(root)) for scene in scenes)
    ]
    parents = {parent.as_posix().casefold() for name in names for parent in Path(name).parents}
    uses = Counter([*(name.casefold() for name in names), *parents])
    named: dict[str, Path] = {}
    taken: set[str] = set()
    for name, scene in zip(names, scenes, strict=True):
        name = f"{name}_{scene.suffix[1:]}" if scene in files and uses[name.casefold()] > 1 else name
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        named[name] = scene
    return named


def without_suffix(path: Path, inside_file: bool) -> Path:
    return path.parent.with_suffix("") / path.name if inside_file and path.parent.name else path.with_suffix("")


@lru_cache(1)
def shared_checksum(file: Path, *version: int) -> tuple[int, int]:
    """Kept, or each scene of a file would read all the others again."""
    return checksum(file)


def fingerprint(source: Path, layout: str | None, by_times: bool = False) -> str:
    """Changes when any file that is read does. A copy can keep a file's size and time, so its contents count."""
    facts = []
    for file in input_files(source, layout):
        with reading(file):
            if by_times:
                state = file.stat().st_size, file.stat().st_mtime_ns
            elif file == source.parent:
                state = shared_checksum(file.resolve(), (archive_of(file) or file).stat().st_ctime_ns)
            else:
                state = checksum(file)
        facts.append((file.name, *state))
    return BY_TIMES * by_times + hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]


def make_stamp(source: Path, settings: Mapping[str, Any]) -> Stamp:
    """In the form that it has after a trip through JSON, so that the two compare equal."""
    options = json.loads(json.dumps(settings, default=str))
    return {"input_fingerprint": fingerprint(source, settings.get("layout")), "options": options}


def run_scene(name: str, source: Path, out: Path, work: Work, settings: Mapping[str, Any], overwrite: bool) -> Outcome:
    """Make `out/name` from one scene of a batch, unless it is there already."""
    try:
        stamp = make_stamp(source, settings)
        if not overwrite and is_done(source, out / name, stamp):
            return Outcome(name, "skipped", {})
        return Outcome(name, "done", work(source, out / name, stamp))
    except LfsrError as error:
        return Outcome(name, "failed", {"error": str(error)})
    except Exception as error:  # whatever one scene sets off, such as running out of memory, the rest still run
        return Outcome(name, "failed", {"error": f"{source}: {type(error).__name__}: {' '.join(str(error).split())}"})


def shown(options: Mapping[str, Any], key: str) -> str:
    value = options.get(key)
    return "unset" if value is None else "x".join(map(str, value)) if isinstance(value, list) else str(value)


def is_done(source: Path, out: Path, stamp: Stamp) -> bool:
    """Whether this very result is there. Another result is neither kept in silence nor replaced unasked."""
    if is_unfinished(out) or (manifest := read_manifest(out)) is None:
        return False
    before, now = manifest.get("options") or {}, stamp["options"]
    files = [out / name for name in manifest["files"]]
    made_from, current = str(manifest.get("input_fingerprint")), stamp["input_fingerprint"]
    if made_from.startswith(BY_TIMES):
        current = fingerprint(source, now.get("layout"), by_times=True)
    changed = next((key for key in {**now, **before} if before.get(key) != now.get(key)), None)
    if changed == "weights":
        cause = f"was made with other weights than {now['model']} has now"
    elif changed:
        cause = f"was made with --{changed.replace('_', '-')} {shown(before, changed)}, not {shown(now, changed)}"
    elif made_from != current:
        cause = "was made from another input, or from this one before it changed"
    elif not all(map(Path.is_file, files)) or sum(file.stat().st_size for file in files) != manifest.get("bytes"):
        cause = "has lost or changed files since it was made"
    else:
        return True
    raise LfsrError(f"{out} {cause}. Add --overwrite to make it again, or write elsewhere.")
