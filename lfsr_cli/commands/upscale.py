"""`lfsr upscale`"""

import sys
import time
from functools import cache
from pathlib import Path
from typing import Any

import lfsr_cli as lfsr
from lfsr_cli.commands.batches import for_each_scene, recorded
from lfsr_cli.commands.flags import ENGINE, HOLD, READING, RIG, Input, Json, Out, with_options
from lfsr_cli.commands.printing import note, print_error, progress_bar
from lfsr_cli.errors import LfsrError
from lfsr_cli.models.names import weights_digest
from lfsr_cli.pipeline.engines import with_engine
from lfsr_cli.pipeline.options import Options

WRITING = "to", "display", *HOLD, "swing", "overwrite"
NAMES = "views", "margin", "model", *ENGINE, *READING, "crop", *RIG, "ideal_lens", *WRITING


@with_options(*NAMES)
def upscale(options: Options, source: Input, out: Out, as_json: Json = False) -> None:
    """Fill in the views of a light field, or of a folder of them."""

    @cache
    def for_batch() -> Options:
        try:
            return with_engine(options)
        except LfsrError as error:  # no scene's fault, so the batch ends here
            print_error(error)
            sys.exit(1)

    def work(scene: Path, out: Path, stamp: dict[str, Any]) -> dict[str, Any]:
        started, own = time.perf_counter(), options if scene == source else for_batch()
        with progress_bar(scene.name) as progress:
            written = lfsr.upscale(scene, out=out, stamp=stamp, options=own, progress=progress)
        seconds, (rows, columns) = time.perf_counter() - started, written.grid
        note(f"Wrote {rows}×{columns} views to {written.path} in {seconds:.1f} s.")
        made = {"scene": written.scene, "grid": written.grid, "size": written.size, **written.record}
        return made | {"seconds": seconds, "out": written.path, "files": written.files}

    settings = recorded(options, NAMES) | {"weights": weights_digest(str(options.model))}
    for_each_scene(source, out, work, settings, options, as_json)
