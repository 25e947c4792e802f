"""The options that `view`, `animate`, `refocus` and `depth` share."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lfsr_cli.commands.inputs import Crop, GridOption, Layout, Order, parse_grid, read_input
from lfsr_cli.commands.options import AllowUnrelated, Device, MaxSize, ModelName, Orientation, Quality, Views
from lfsr_cli.commands.printing import note, progress_bar

if TYPE_CHECKING:
    from lfsr_cli.lightfield import LightField

Reference = Annotated[
    Path | None, typer.Option(metavar="DENSE", readable=False, help="The true light field, to compare with.")
]
Replace = Annotated[bool, typer.Option("--overwrite", help="Replace an existing output. An input is never replaced.")]


@contextmanager
def opened(
    source: Path,
    *,
    overwrite: Replace = False,
    views: Views = None,
    model: ModelName = "sweep",
    quality: Quality = None,
    device: Device = "auto",
    layout: Layout = None,
    grid: GridOption = None,
    order: Order = None,
    crop: Crop = None,
    orientation: Orientation = "auto",
    max_size: MaxSize = None,
    allow_unrelated: AllowUnrelated = False,
) -> Iterator[tuple["LightField", dict[str, Any]]]:
    """The input, and the keywords that each function of `lfsr_cli.uses` takes."""
    options: dict[str, Any] = {"views": parse_grid(views), "crop": parse_grid(crop), "overwrite": overwrite}
    options |= {"model": model, "quality": quality, "device": device}
    options |= {"orientation": orientation, "max_size": max_size, "allow_unrelated": allow_unrelated}
    field = read_input(source, layout, grid, order, allow_unrelated)
    with progress_bar(field.name) as progress:
        yield field, options | {"progress": progress, "note": note}


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Have Typer fill a command's `**shared` with the options of `opened`."""
    *own, _ = inspect.signature(command).parameters.values()
    _, *shared = inspect.signature(opened).parameters.values()
    command.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    return command
