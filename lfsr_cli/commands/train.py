"""`lfsr train`"""

from pathlib import Path
from typing import Annotated

import typer

import lfsr_cli as lfsr
from lfsr_cli.commands.flags import Device
from lfsr_cli.commands.printing import note
from lfsr_cli.training.recipe import recipe_names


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
    views: Annotated[
        str | None, typer.Option(metavar="NxN", help="The square of views to learn; 7x7 unless given.")
    ] = None,
    margin: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Learn N rings of views outside the inputs, within --views.")
    ] = None,
    start_from: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="A model or checkpoint whose weights start the run.")
    ] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change the recipe, as in lesson.batch=8.")
    ] = None,
    device: Device = "auto",
    workers: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Processes that make scenes. With a GPU the default is all cores but 2."),
    ] = None,
    stop_after: Annotated[
        float | None, typer.Option(min=0, metavar="MINUTES", help="Save and exit then. The same command resumes.")
    ] = None,
) -> None:
    """Train a model from a recipe."""
    lfsr.train(
        recipe,
        out,
        data=data or (),
        validate=validate or (),
        model=model,
        views=views,
        margin=margin,
        start_from=start_from,
        changes=changes or (),
        device=device,
        workers=workers,
        stop_after=stop_after,
        note=note,
    )
