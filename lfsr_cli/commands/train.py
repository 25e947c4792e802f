"""lfsr train"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from lfsr_cli.errors import LfsrError
from lfsr_cli.training.log import Entry
from lfsr_cli.training.recipe import load_recipe


def train(
    recipe: Annotated[str, typer.Argument(help="A recipe's name, or a TOML file.")],
    out: Annotated[Path, typer.Argument(help="The run's folder. The same command resumes it.")],
    data: Annotated[list[Path] | None, typer.Option(help="A light field, or a folder of them, to learn from.")] = None,
    start_from: Annotated[Path | None, typer.Option(help="A checkpoint whose weights start the run.")] = None,
    changes: Annotated[list[str] | None, typer.Option("--set", help="Change the recipe: lesson.batch=8.")] = None,
) -> None:
    """Train a model from a recipe."""
    plan = load_recipe(recipe, changes or ())
    if start_from:
        plan = replace(plan, start_from=str(start_from))

    import torch

    from lfsr_cli.training import loop

    def say(line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    def show(entry: Entry) -> None:
        say(f"step {entry.step}/{plan.steps}  loss {entry.loss:.5f}  rate {entry.rate:.2e}  {entry.seconds:.0f} s")

    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    run = loop.train(plan, out, device=device, data=data or (), on_note=say, on_entry=show)
    if run.step < plan.steps:
        raise LfsrError(f"stopped at step {run.step} of {plan.steps}. Repeat the command to resume {out}.")
