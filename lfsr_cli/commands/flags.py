"""The flags that commands share. Most are the fields of `Options`, and reach a command as that one value."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from lfsr_cli.commands.printing import note
from lfsr_cli.pipeline.options import Options

Command = Callable[..., None]

MODELS = "sweep, qeg, multirep, flow, blend, a checkpoint, or your own: package.module:Class,layout=mosaic@FILE."

Input = Annotated[
    Path,
    Argument(
        metavar="INPUT",
        readable=False,
        help="A folder or zip of views, a MacPI, mosaic or quilt, an array, a stereo photo, or a short video.",
    ),
]
Out = Annotated[Path, Argument(metavar="OUT", help="A folder; for a one-file format, a file's name will do.")]
Reference = Annotated[
    Path | None, Option(metavar="DENSE", readable=False, help="The true light field, to compare with.")
]
Models = Annotated[
    list[str] | None, Option("--model", metavar="NAME|FILE", help=f"{MODELS} Repeat it to compare several.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Device = Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")]
Display = Annotated[
    Literal["portrait", "go", "16", "16-portrait", "27", "27-portrait", "32", "32-portrait", "65", "16-gen2", "32-gen2"]
    | None,
    Option(
        metavar="NAME",
        help="The Looking Glass that a quilt is for: portrait (the default), go, 16, 16-portrait, 27, 27-portrait, 32, "
        "32-portrait, 65, 16-gen2 or 32-gen2.",
    ),
]

FLAGS: dict[str, Any] = {
    "layout": Annotated[
        Literal["macpi", "mosaic", "views"] | None,
        Option(help="What an input image holds: interleaved views, tiled views, or one view. Found if not given."),
    ],
    "grid": Annotated[
        str | None, Option(metavar="RxC", help="The input's rows and columns of views. Found if not given.")
    ],
    "order": Annotated[
        Literal["stored", "serpentine", "serpentine-columns"] | None,
        Option(help="Whether every other row, or column, of views runs backwards. Found if not given."),
    ],
    "allow_unrelated": Annotated[bool, Option("--allow-unrelated", help="Go on even if the views seem unrelated.")],
    "crop": Annotated[str | None, Option(metavar="RxC", help="Use only this central block of the input's views.")],
    "views": Annotated[
        str | None,
        Option(metavar="RxC", help="The grid to make. Unless given, the smallest of 7 or more that holds the input."),
    ],
    "margin": Annotated[
        int,
        Option(min=0, metavar="N", help="Put N rings of views outside the inputs. They count within --views."),
    ],
    "orientation": Annotated[
        str,
        Option(
            metavar="NAME",
            help="How the views are numbered: auto, upright, mirror-rows, mirror-columns, mirror-both, swap, "
            "swap-mirror-rows, swap-mirror-columns or swap-mirror-both.",
        ),
    ],
    "max_size": Annotated[int | None, Option(min=1, metavar="PIXELS", help="Scale views down to this longer side.")],
    "ideal_lens": Annotated[bool, Option("--ideal-lens", help="Do not allow for a Lytro Illum's aberration.")],
    "model": Annotated[str, Option(metavar="NAME|FILE", help=MODELS)],
    "quality": Annotated[
        Literal["fast", "balanced", "best"] | None, Option(help="How hard sweep works; balanced unless given.")
    ],
    "device": Device,
    "precision": Annotated[
        Literal["auto", "float32", "bfloat16", "float16"], Option(help="auto is the fastest native type.")
    ],
    "chroma": Annotated[
        Literal["warped", "bicubic"] | None,
        Option(help="Colour follows the model's flows where it has any (warped), or stays put as in the papers."),
    ],
    "published_recipe": Annotated[
        bool, Option("--published-recipe", help="Run as Qeg's paper did: 128 px tiles at stride 64, in float32.")
    ],
    "to": Annotated[
        Literal["png", "views", "jpeg", "jpg", "tiff", "tif", "webp", "macpi", "mosaic", "npy", "mat", "quilt"] | None,
        Option(
            metavar="FORMAT",
            case_sensitive=False,
            help="Views as png (the default), jpeg, tiff or webp; or one file: macpi, mosaic, npy, mat or quilt.",
        ),
    ],
    "display": Display,
    "at": Annotated[
        str | None,
        Option(
            metavar="X,Y",
            help="The pixel of the first view that stays still, on the plane of the screen. "
            "The main subject unless given.",
        ),
    ],
    "swing": Annotated[
        float | None,
        Option(metavar="TIMES", help="How far the camera moves. Unless given it is 1: between the outermost views."),
    ],
    "focus": Annotated[
        float | None,
        Option(
            metavar="PIXELS",
            help="Instead of --at, the disparity that stays still, from the leftmost view to the rightmost. "
            "Larger is nearer; 0 shifts no view.",
        ),
    ],
    "overwrite": Annotated[bool, Option("--overwrite", help="Replace an earlier output. An input is never replaced.")],
}
READING = "layout", "grid", "order"
RIG = "orientation", "max_size", "allow_unrelated"
ENGINE = "quality", "device", "precision", "chroma", "published_recipe"
HOLD = "at", "focus"
PICTURES = "views", "model", "quality", "device", *READING, "crop", *RIG, "overwrite"


def with_options(*names: str) -> Callable[[Command], Command]:
    """Give a command these flags in place of its parameter `options`, which gets their values."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            options = Options(note=note, **{name: given.pop(name) for name in names})
            command(options=options, **given)

        own = [each for each in inspect.signature(command).parameters.values() if each.name != "options"]
        flags = [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=getattr(Options, name), annotation=FLAGS[name]
            )
            for name in names
        ]
        run.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
        return run

    return decorate
