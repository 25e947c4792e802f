"""Train a model from a recipe."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import inf
from pathlib import Path

from lfsr_cli.errors import LfsrError
from lfsr_cli.models.provenance import duration, score_summary
from lfsr_cli.progress import Note, ignore
from lfsr_cli.synthesis.device import pick_device
from lfsr_cli.training import loop
from lfsr_cli.training.log import Entry
from lfsr_cli.training.recipe import load_recipe
from lfsr_cli.training.run import CHECKPOINT

LINE_SECONDS = 10


def train(
    recipe: str | Path,
    out: str | Path,
    *,
    data: Sequence[str | Path] = (),
    validate: Sequence[str | Path] = (),
    model: str | None = None,
    start_from: str | Path | None = None,
    changes: Sequence[str] = (),
    device: str = "auto",
    note: Note = ignore,
) -> Path:
    """Train into the folder `out`, resuming what is there, and give the checkpoint. `changes` are those of --set."""
    out = Path(out).expanduser()
    plan = load_recipe(str(recipe), changes, model)
    plan = replace(plan, start_from=str(start_from)) if start_from else plan
    run = loop.train(
        plan,
        out,
        device=pick_device(device),
        data=[Path(path) for path in data],
        validate=[Path(path) for path in validate],
        on_note=note,
        on_entry=_as_lines(plan.steps, note),
    )
    if run.learner.team.leads:
        if run.step < plan.steps:
            raise LfsrError(f"stopped at step {run.step} of {plan.steps}. Repeat the command to resume {out}.")
        note(f"Wrote {out / CHECKPOINT}: {score_summary(run.learner.model.provenance)}.")
    return out / CHECKPOINT


def _as_lines(steps: int, note: Note) -> Callable[[Entry], None]:
    """Notes each entry of the log that has a score, and otherwise one every few seconds."""
    shown_at = -inf

    def show(entry: Entry) -> None:
        nonlocal shown_at
        if entry.psnr is None and entry.seconds - shown_at < LINE_SECONDS:
            return
        shown_at, left = entry.seconds, duration(entry.seconds * (steps / entry.step - 1))
        score = "" if entry.psnr is None else f"  validation {entry.psnr:.2f} dB"
        note(f"step {entry.step}/{steps}  loss {entry.loss:.5f}  about {left} left{score}")

    return show
