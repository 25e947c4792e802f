"""Run a command's work on one scene, or on each scene of a batch with progress and a closing summary."""

import gc
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from lfsr_cli.commands.printing import note, print_error, print_json
from lfsr_cli.pipeline.options import Options

if TYPE_CHECKING:
    from lfsr_cli.formats.batch import Work


def recorded(options: Options, names: Sequence[str]) -> dict[str, Any]:
    """Of a command's flags, those that change its result. In a manifest, a flag that is absent counts as None."""
    from lfsr_cli.formats.quilt import DEFAULT_DISPLAY

    settings = {name: getattr(options, name) for name in names if name not in ("device", "overwrite")}
    if options.to == "quilt":
        settings["display"] = options.display or DEFAULT_DISPLAY
    # The first manifests lack these two.
    return {name: value for name, value in settings.items() if value or name not in ("ideal_lens", "margin")}


def for_each_file(source: Path, out: Path, suffix: str, work: Callable[[Path, Path], None], options: Options) -> None:
    """For a command that makes one file of a scene. In a batch, that is the scene's name with this suffix."""

    def named(scene: Path, out: Path, _: object) -> dict[str, Any]:
        work(scene, out if scene == source else out.with_name(out.name + suffix))
        return {}

    for_each_scene(source, out, named, {"layout": options.layout}, options, as_json=False)


def for_each_scene(
    source: Path, out: Path, work: "Work", settings: Mapping[str, Any], options: Options, as_json: bool
) -> None:
    """A re-run skips a scene only if its `settings` are the same."""
    from lfsr_cli import formats

    batch = formats.find_batch(source, layout=options.layout, out=out)
    if not batch.scenes:
        details = work(source, out, formats.make_stamp(source, settings))
        if as_json:
            print_json(details)
        return

    note(
        f"{source} is a batch of {len(batch.scenes)}." + f" Ignored: {', '.join(batch.ignored)}." * bool(batch.ignored)
    )
    outcomes: list[formats.Outcome] = []
    started = time.monotonic()
    for name, scene in batch.scenes.items():
        position = f"[{len(outcomes) + 1}/{len(batch.scenes)}] {name}"
        done = sum(outcome.status == "done" for outcome in outcomes)
        left = (time.monotonic() - started) / max(done, 1) * (len(batch.scenes) - len(outcomes))
        note(f"{position} (about {timedelta(seconds=round(left))} left)" if done and left >= 1 else position)
        outcomes.append(outcome := formats.run_scene(name, scene, out, work, settings, options.overwrite))
        gc.collect(1)  # the rig's caches are cycles that hold the scene's pixels; the oldest generation is torch's
        if outcome.status == "failed":
            print_error(outcome.details["error"])
        elif outcome.status == "skipped":
            note("Already done, from the same input with the same settings.")

    counts = Counter(outcome.status for outcome in outcomes)
    failed = ", ".join(outcome.scene for outcome in outcomes if outcome.status == "failed")
    note(f"{counts['done']} done, {counts['skipped']} skipped, {counts['failed']} failed{failed and ': '}{failed}.")
    if as_json:
        results = [{**details, "scene": name, "status": status} for name, status, details in outcomes]
        print_json({"results": results, "ignored": batch.ignored})
    if failed:
        raise typer.Exit(1)
