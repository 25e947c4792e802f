"""`lfsr eval`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import lfsr_cli as lfsr
from lfsr_cli.commands.flags import ENGINE, READING, Json, Models, with_options
from lfsr_cli.commands.printing import figure, print_json, print_table, progress_bar, say
from lfsr_cli.pipeline.options import Options

if TYPE_CHECKING:
    from lfsr_cli.evaluation.scores import Scores

PUBLISHED = "Published protocol: stored orientation, 128 px tiles in float32, and SSIM inflated by a data range of 2."


@with_options("margin", *ENGINE, "orientation", "ideal_lens", *READING, "overwrite")
def eval(
    options: Options,
    paths: Annotated[list[Path], typer.Argument(metavar="SCENE", help="Dense light fields, or folders of them.")],
    models: Models = None,
    results: Annotated[
        list[Path] | None, typer.Option("--result", metavar="DIR", help="Score what another tool made. Repeatable.")
    ] = None,
    protocol: Annotated[Literal["standard", "published"], typer.Option(help=PUBLISHED)] = "standard",
    views: Annotated[str, typer.Option(metavar="RxC", help="The central block to rebuild.")] = "7x7",
    inputs: Annotated[str, typer.Option(metavar="RxC", help="The views of it that are given.")] = "2x2",
    report: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write figures, and the table in three formats.")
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
            report=report,
            options=options,
            progress=progress,
        )
    if scores.results and as_json:
        document = {"protocol": protocol, "results": scores.results, "means": scores.means}
        print_json(document | {"failed": scores.failed, "ignored": scores.ignored})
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
    if scores.protocol == "published":
        say("", PUBLISHED)
