from pathlib import Path
from typing import Annotated

import typer

import lfsr_cli as lfsr
from lfsr_cli.commands.inputs import Crop, GridOption, Input, Layout, Order, parse_grid, read_input
from lfsr_cli.commands.pictures import Reference, Replace
from lfsr_cli.commands.printing import say


def epi(
    source: Input,
    out: Annotated[Path, typer.Argument(metavar="OUT.png", help="The figure: .png, .jpg or .pdf.")],
    reference: Reference = None,
    y: Annotated[list[int] | None, typer.Option("--y", help="A pixel row for a horizontal EPI. Repeatable.")] = None,
    x: Annotated[list[int] | None, typer.Option("--x", help="A pixel column for a vertical EPI. Repeatable.")] = None,
    overwrite: Replace = False,
    layout: Layout = None,
    grid: GridOption = None,
    order: Order = None,
    crop: Crop = None,
) -> None:
    """Draw epipolar-plane images beside the central view, through its middle unless lines are given."""
    field, truth = read_input(source, layout, grid, order), read_input(reference) if reference else None
    lfsr.epi(field, out, reference=truth, y=y or (), x=x or (), crop=parse_grid(crop), overwrite=overwrite)
    say(f"wrote {out}")
