"""`lfsr upscale`: a few views in, a dense grid out."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from lfsr_cli.commands import inputs, options
from lfsr_cli.commands.batches import for_each_scene
from lfsr_cli.commands.inputs import parse_grid, read_input
from lfsr_cli.commands.printing import note, print_error, progress_bar
from lfsr_cli.errors import LfsrError
from lfsr_cli.models.names import weights_digest

if TYPE_CHECKING:
    from lfsr_cli.lightfield import LightField, ViewStream
    from lfsr_cli.synthesis import Engine
    from lfsr_cli.synthesis.plan import Selection


def upscale(
    source: inputs.Input,
    out: inputs.Out,
    views: options.Views = None,
    model: options.ModelName = "sweep",
    quality: options.Quality = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    chroma: options.Chroma = None,
    published_recipe: options.PublishedRecipe = False,
    layout: inputs.Layout = None,
    grid: inputs.GridOption = None,
    order: inputs.Order = None,
    crop: inputs.Crop = None,
    orientation: options.Orientation = "auto",
    max_size: options.MaxSize = None,
    allow_unrelated: options.AllowUnrelated = False,
    ideal_lens: options.IdealLens = False,
    to: inputs.To = None,
    display: inputs.Display = None,
    focus: inputs.Focus = None,
    overwrite: inputs.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Fill in the views of a light field, or of a folder of them."""
    from lfsr_cli import formats
    from lfsr_cli.synthesis.plan import Selection, select, usable_block
    from lfsr_cli.visuals.epi import EpiCollector

    asked, block, for_quilt = parse_grid(views), parse_grid(crop), to == "quilt"
    if for_quilt and asked:
        raise typer.BadParameter("a quilt has the views that its --display needs, so leave out --views.")
    running = {"quality": quality, "precision": precision, "chroma": chroma, "published_recipe": published_recipe}
    shooting: dict[str, Any] = {"orientation": orientation, "max_size": max_size, "allow_unrelated": allow_unrelated}
    reading = {"layout": layout, "grid": parse_grid(grid), "order": order, "crop": block}
    writing = inputs.writing_settings(to, display, focus)
    weights = weights_digest(model)
    settings = {"model": model, "weights": weights, "views": asked, **running, **shooting, **reading, **writing}
    settings["ideal_lens"] = ideal_lens or None  # as a manifest without the key reads

    @cache
    def load_engine() -> "Engine":
        try:
            return options.load_engine(model, device=device, **running)
        except LfsrError as error:  # no scene's fault, so a batch ends here
            print_error(error)
            sys.exit(1)

    def work(source: Path, out: Path, stamp: dict[str, Any]) -> dict[str, Any]:
        started = time.perf_counter()
        formats.check_destination(out, to=to, overwrite=overwrite, source=source)
        field = read_input(source, layout, grid, order, allow_unrelated)
        selection = Selection(usable_block(field, block)) if for_quilt else select(field, asked, block)
        with ThreadPoolExecutor(1) as pool:  # the views decode, and their rig is found, while torch imports
            planning = pool.submit(selection.plan, **shooting | {"ideal_lens": ideal_lens or for_quilt})
            engine, plan = load_engine(), planning.result()
        from lfsr_cli.synthesis.pipeline import carry_out, middle_row

        for text in plan.rig.notes:
            note(text)
        with progress_bar(field.name) as progress:
            if for_quilt:
                made = middle_row(plan.rig, formats.DISPLAYS[writing["display"]].views, engine, progress)
                quilt = formats.Quilt(writing["display"], plan.rig.zero_parallax if focus is None else focus)
                written = formats.write(made, out, to=to, overwrite=overwrite, stamp=stamp, quilt=quilt)
            else:
                epis = EpiCollector(made := carry_out(plan, engine, progress))
                written = formats.write(epis.stream, out, to=to, overwrite=overwrite, stamp=stamp, extras=epis.images)
        seconds = time.perf_counter() - started
        for text in (*written.notes, *choice_notes(field, selection, made, cropped=bool(block))):
            note(text)
        note(f"Wrote {made.grid[0]}×{made.grid[1]} views to {written.path} in {seconds:.1f} s.")
        files = {"out": written.path, "files": written.files}
        return {"scene": field.name, "grid": made.grid, "size": made.size, **made.record, "seconds": seconds, **files}

    for_each_scene(source, out, work, layout=layout, settings=settings, overwrite=overwrite, as_json=as_json)


def choice_notes(field: "LightField", selection: "Selection", made: "ViewStream", cropped: bool) -> list[str]:
    """What the user may not expect of the views that were used."""
    from lfsr_cli.lightfield import as_flag, as_text
    from lfsr_cli.synthesis.grids import doubled

    if block := selection.rebuilt:
        score = made.record.get("psnr")
        return [
            f"{field.name} is already dense, so its central {as_text(block)} was rebuilt from the corners alone"
            + (f": {score:.2f} dB Y PSNR against the real views." if score else "."),
            f"To keep all those views and add more, use --crop {as_flag(block)} --views {as_flag(doubled(block))}.",
        ]
    notes = []
    if selection.inputs.grid != field.grid and not cropped:
        notes.append(f"Used the central {as_text(selection.inputs.grid)} views; those outside are dark.")
    if len(made.record.get("originals", ())) == made.grid[0] * made.grid[1]:
        notes.append(f"No view is new. For more, use --views {as_flag(doubled(made.grid))}.")
    return notes
