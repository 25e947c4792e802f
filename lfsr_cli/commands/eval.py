"""`lfsr eval`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import lfsr_cli as lfsr
from lfsr_cli.commands.flags import ENGINE, MODELS, READING, Json, with_options
from lfsr_cli.commands.printing import figure, print_json, print_table, progress_bar, say
from lfsr_cli.pipeline.options import Options

if TYPE_CHECKING:
    from lfsr_cli.evaluation.scores import Scores

PUBLISHED = "Published protocol: stored orientation, 128 px tiles in float32, and DistgASR's SSIM by default."


@with_options("margin", *ENGINE, "orientation", "ideal_lens", *READING, "overwrite")
def eval(
    options: Options,
    paths: Annotated[
        list[str], typer.Argument(metavar="[LABEL=]SCENE", help="Dense light fields, or folders of them: datasets.")
    ],
    models: Annotated[
        list[str] | None, typer.Option("--model", metavar="[LABEL=]NAME|FILE", help=f"{MODELS} Repeatable.")
    ] = None,
    results: Annotated[
        list[str] | None,
        typer.Option("--result", metavar="[LABEL=]DIR", help="Score what another tool made. Repeatable."),
    ] = None,
    protocol: Annotated[Literal["standard", "published"], typer.Option(help=PUBLISHED)] = "standard",
    views: Annotated[str, typer.Option(metavar="RxC", help="The central block to rebuild.")] = "7x7",
    inputs: Annotated[
        str | None, typer.Option(metavar="RxC", help="The views that go in. Two a side unless given.")
    ] = None,
    ssim: Annotated[
        Literal["standard", "distgasr"] | None,
        typer.Option(help="SSIM's data range: 1, or DistgASR's 2. Unless given, it follows --protocol."),
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write the table as LaTeX, Markdown and CSV, and figures as PDF and PNG."),
    ] = None,
    zoom: Annotated[
        list[str] | None,
        typer.Option(metavar="[SCENE:]X,Y[,SIDE]", help="A crop in the figures, by its top left. Repeatable."),
    ] = None,
    epi: Annotated[
        list[str] | None,
        typer.Option(metavar="[SCENE:]y=N[,FROM-TO]", help="An EPI in the figures; x=N is vertical. Repeatable."),
    ] = None,
    show_view: Annotated[
        str | None, typer.Option(metavar="ROW,COLUMN", help="The view in the figures; the central one unless given.")
    ] = None,
    error_limit: Annotated[
        float | None, typer.Option(metavar="LEVELS", help="The top of the error maps' scale, in 8-bit levels.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Score models, or other tools' results, against real views."""
    with progress_bar("Rebuilding") as progress:
        scores = lfsr.evaluate(
            *paths,
            models=models or (),
            results=results or (),
            protocol=protocol,
            views=views,
            inputs=inputs,
            ssim=ssim,
            report=report,
            zoom=zoom or (),
            epi=epi or (),
            show_view=show_view,
            error_limit=error_limit,
            options=options,
            progress=progress,
        )
    if scores.results and as_json:
        document = {"protocol": protocol, "results": scores.results, "means": scores.means}
        print_json(document | {"failed": scores.failed, "ignored": scores.ignored, "ssim_range": scores.ssim_range})
    elif scores.results:
        print_scores(scores)
    if scores.failed:
        raise typer.Exit(1)


def print_scores(scores: "Scores") -> None:
    from lfsr_cli.visuals.tables import COLUMNS

    lines = [
        [row["scene"], row["model"], *(figure(row[key], f".{decimals}f") for key, (_, decimals) in COLUMNS.items())]
        for rows in scores.labelled()
        for row in rows
    ]
    print_table(["scene", "model", *(heading for heading, _ in COLUMNS.values())], lines, text_columns=2)
    say("", scores.description)
