"""Train a model from a recipe."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from math import inf
from pathlib import Path

from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import GridLike
from lfsr_cli.models.provenance import duration, score_summary
from lfsr_cli.progress import Note, ignore
from lfsr_cli.synthesis.device import memory_error, pick_device
from lfsr_cli.training import loop
from lfsr_cli.training.log import Entry
from lfsr_cli.training.recipe import Recipe, for_task, load_recipe
from lfsr_cli.training.run import CHECKPOINT, stored_recipe
from lfsr_cli.training.workers import Workers, default_count, scene_workers

LINE_SECONDS = 10


def train(
    recipe: str | Path,
    out: str | Path,
    *,
    data: Sequence[str | Path] = (),
    validate: Sequence[str | Path] = (),
    model: str | None = None,
    views: GridLike | None = None,
    margin: int | None = None,
    start_from: str | Path | None = None,
    changes: Sequence[str] = (),
    device: str = "auto",
    workers: int | None = None,
    stop_after: float | None = None,
    note: Note = ignore,
) -> Path:
    """Train into the folder `out`, resuming what is there, and give the checkpoint. `changes` are those of --set.

    Workers import the main script again, so call this under `if __name__ == "__main__":`.
    """
    out, deadline = Path(out).expanduser(), inf if stop_after is None else time.monotonic() + 60 * stop_after
    plan = for_task(load_recipe(str(recipe), changes, model, lambda: stored_recipe(out)), views, margin)
    plan = replace(plan, start_from=str(start_from)) if start_from else plan
    chosen = pick_device(device, note)
    with (
        memory_error(f"the recipe {plan.name}", "In another folder, --set a smaller lesson.batch or lesson.shelf"),
        scene_workers(default_count(chosen.type != "cpu") if workers is None else workers) as makers,
    ):
        run = loop.train(
            plan,
            out,
            device=chosen,
            data=[Path(path) for path in data],
            validate=[Path(path) for path in validate],
            deadline=deadline,
            on_note=note,
            on_entry=_as_lines(plan, makers, note),
        )
    if not run.trainer.group.leads:
        return out / CHECKPOINT
    if makers.waited:
        note(f"Waited {duration(makers.waited)} for scenes to be made.")
    if run.finished:
        scores = score_summary(run.trainer.model.provenance)
        note(f"Wrote {out / CHECKPOINT}{scores and ': '}{scores}.")
        return out / CHECKPOINT
    where = f"at step {run.step}, {plan.progress(run.step, run.seconds):.0%} done. Repeat the command to resume {out}."
    if time.monotonic() < deadline:
        raise LfsrError(f"stopped {where}")
    note(f"Stopped {where}")
    return out / CHECKPOINT


def _as_lines(recipe: Recipe, workers: Workers, note: Note) -> Callable[[Entry], None]:
    """Notes each entry of the log that has a score, and otherwise one every few seconds."""
    shown_at = -inf

    def show(entry: Entry) -> None:
        nonlocal shown_at
        if entry.psnr is None and entry.seconds - shown_at < LINE_SECONDS:
            return
        shown_at, done = entry.seconds, recipe.progress(entry.step, entry.seconds)
        step = f"step {entry.step}" + ("" if recipe.minutes else f"/{recipe.steps}")
        waited = f"  waited {duration(workers.waited)} for scenes" if workers.pool else ""
        score = "" if entry.psnr is None else f"  validation {entry.psnr:.2f} dB"
        note(f"{step}  loss {entry.loss:.5f}  about {duration(entry.seconds * (1 / done - 1))} left{waited}{score}")

    return show
