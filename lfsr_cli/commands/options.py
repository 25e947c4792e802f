"""The options with which commands choose and run a model."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from lfsr_cli.commands.printing import note

if TYPE_CHECKING:
    from lfsr_cli.synthesis import Engine

MODELS = "sweep, qeg, multirep, flow, blend, a checkpoint, or package.module:factory."

ModelName = Annotated[str, typer.Option("--model", metavar="NAME|FILE", help=MODELS)]
ModelNames = Annotated[
    list[str] | None, typer.Option("--model", metavar="NAME|FILE", help=f"{MODELS} Repeat it to compare several.")
]
Views = Annotated[
    str | None,
    typer.Option(metavar="RxC", help="The grid to make. Unless given, the smallest of 7 or more that holds the input."),
]
Device = Annotated[str, typer.Option(metavar="NAME", help="auto, cpu, cuda or cuda:N.")]
Precision = Annotated[
    Literal["auto", "float32", "bfloat16", "float16"], typer.Option(help="auto is the fastest native type.")
]
Quality = Annotated[
    Literal["fast", "balanced", "best"] | None, typer.Option(help="How hard sweep works; balanced unless given.")
]
Chroma = Annotated[
    Literal["warped", "bicubic"] | None,
    typer.Option(help="Colour follows the model's flows where it has any (warped), or stays put as in the papers."),
]
PublishedRecipe = Annotated[
    bool, typer.Option("--published-recipe", help="Run as Qeg's paper did: 128 px tiles at stride 64, in float32.")
]
Orientation = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="How the views are numbered: auto, upright, mirror-rows, mirror-columns, mirror-both, swap, "
        "swap-mirror-rows, swap-mirror-columns or swap-mirror-both.",
    ),
]
MaxSize = Annotated[int | None, typer.Option(min=1, metavar="PIXELS", help="Scale views down to this longer side.")]
AllowUnrelated = Annotated[bool, typer.Option("--allow-unrelated", help="Go on even if the views seem unrelated.")]
IdealLens = Annotated[bool, typer.Option("--ideal-lens", help="Do not allow for a Lytro Illum's aberration.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


def load_engine(model: str, **settings: Any) -> "Engine":
    """`Engine.load`, with its notice printed."""
    from lfsr_cli.synthesis import Engine

    engine = Engine.load(model, **settings)
    if text := engine.notice:
        note(text)
    return engine


def load_engines(models: list[str], quality: str | None, **settings: Any) -> list["Engine"]:
    """Models to compare. `quality` goes to those that have several, and is refused only if none has."""
    from lfsr_cli.models.registry import load_model
    from lfsr_cli.synthesis.engine import has_qualities

    models = list(dict.fromkeys(models))
    tunable = [model for model in models if quality and has_qualities(load_model(model))] or models
    return [load_engine(model, quality=quality if model in tunable else None, **settings) for model in models]
