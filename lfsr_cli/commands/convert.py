"""`lfsr convert`"""

from pathlib import Path
from typing import Any

import typer

import lfsr_cli as lfsr
from lfsr_cli.commands.batches import for_each_scene, recorded
from lfsr_cli.commands.flags import HOLD, READING, Input, Json, Out, with_options
from lfsr_cli.commands.printing import note, progress_bar
from lfsr_cli.pipeline.options import Options

NAMES = "to", *READING, "crop", "display", *HOLD, "swing", "overwrite"


@with_options(*NAMES, "orientation")
def convert(options: Options, source: Input, out: Out, as_json: Json = False) -> None:
    """Write a light field, or a folder of them, in another format."""
    if options.to != "quilt" and options.orientation != "auto":
        raise typer.BadParameter("--orientation is for --to quilt; other formats keep the views as given.")

    def work(scene: Path, out: Path, stamp: dict[str, Any]) -> dict[str, Any]:
        with progress_bar(scene.name) as progress:
            written = lfsr.convert(scene, out, stamp=stamp, options=options, progress=progress)
        note("Wrote {}×{} views to {}.".format(*written.grid, written.path))
        return {"scene": written.scene, "out": written.path, "grid": written.grid, "files": written.files}

    settings = recorded(options, [*NAMES, "orientation"] if options.to == "quilt" else NAMES)
    for_each_scene(source, out, work, settings, options, as_json)
