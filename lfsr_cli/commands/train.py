"""lfsr train"""

from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Annotated

import typer

from lfsr_cli.commands.options import Device
from lfsr_cli.commands.printing import note
from lfsr_cli.errors import LfsrError
from lfsr_cli.training.log import Entry
from lfsr_cli.training.recipe import load_recipe, recipe_names

LINE_SECONDS = 10


def train(
    recipe: Annotated[str, typer.Argument(help=f"A TOML file, or one of: {', '.join(recipe_names())}.")],
    out: Annotated[Path, typer.Argument(help="The run's folder. The same command resumes it.")],
    data: Annotated[
        list[Path] | None,
        typer.Option(help="A dense light field, or a folder of them, to learn from in place of generated scenes."),
    ] = None,
    validate: Annotated[list[Path] | None, typer.Option(help="The same, to score the model on as it trains.")] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="An architecture, or package.module:factory, in place of the recipe's."),
    ] = None,
    start_from: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="A model or checkpoint whose weights start the run.")
    ] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change the recipe, as in lesson.batch=8.")
    ] = None,
    device: Device = "auto",
) -> None:
    """Train a model from a recipe."""
    plan = load_recipe(recipe, changes or (), model)
    plan = replace(plan, start_from=start_from or plan.start_from)

    from lfsr_cli.models.provenance import duration, score_summary
    from lfsr_cli.synthesis.device import pick_device
    from lfsr_cli.training import loop
    from lfsr_cli.training.run import CHECKPOINT

    shown_at = -inf

    def show(entry: Entry) -> None:
        nonlocal shown_at
        if entry.psnr is None and entry.seconds - shown_at < LINE_SECONDS:
            return
        shown_at, left = entry.seconds, duration(entry.seconds * (plan.steps / entry.step - 1))
        score = "" if entry.psnr is None else f"  validation {entry.psnr:.2f} dB"
        note(f"step {entry.step}/{plan.steps}  loss {entry.loss:.5f}  about {left} left{score}")

    run = loop.train(
        plan, out, device=pick_device(device), data=data or (), validate=validate or (), on_note=note, on_entry=show
    )
    if not run.learner.team.leads:
        return
    if run.step < plan.steps:
        raise LfsrError(f"stopped at step {run.step} of {plan.steps}. Repeat the command to resume {out}.")
    note(f"Wrote {out / CHECKPOINT}: {score_summary(run.learner.model.provenance)}.")
