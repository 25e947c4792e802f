"""`lfsr info`"""

from pathlib import Path
from typing import Any

import typer

import lfsr_cli as lfsr
from lfsr_cli.commands.flags import READING, Input, Json, with_options
from lfsr_cli.commands.printing import print_error, print_json, say
from lfsr_cli.errors import LfsrError, listing
from lfsr_cli.pipeline.options import Options

CHANNEL_NAMES = {1: "grey", 2: "grey with alpha", 3: "RGB", 4: "RGB with alpha"}
LAYOUT_NAMES = {
    "stack": "a stack of TIFF pages",
    "views": "a folder of views",
    "macpi": "a macro-pixel image (macpi)",
    "mosaic": "a mosaic of views",
    "stereo": "a stereo camera's file",
    "side-by-side": "a side-by-side pair",
    "over-under": "an over-under pair",
    "card": "a pair on a mount",
    "strip": "a strip of frames",
    "clip": "frames of an animation or a video",
}


@with_options(*READING)
def info(options: Options, source: Input, as_json: Json = False) -> None:
    """Show what an input holds: its layout, grid, size, depth and lit views."""
    from lfsr_cli import formats

    def describe(path: Path) -> dict[str, Any]:
        facts = lfsr.info(path, options=options)
        if not as_json:
            print_facts(facts)
        return facts

    batch = formats.find_batch(source, layout=options.layout)
    if not batch.scenes:
        facts = describe(source)
        if as_json:
            print_json(facts)
        return
    results = []
    for name, path in batch.scenes.items():
        try:
            results.append(describe(path) | {"scene": name})
        except LfsrError as error:
            print_error(error)
            results.append({"scene": name, "error": str(error)})
    if as_json:
        print_json({"layout": "batch", "results": results, "ignored": batch.ignored})
    else:
        say(f"{source} is a batch of {len(results)}. Ignored: {', '.join(batch.ignored) or 'nothing'}.")
    if any("error" in result for result in results):
        raise typer.Exit(1)


def print_facts(facts: dict[str, Any]) -> None:
    unordered = "" if facts["ordered"] else "; the names give no places, so commands place the views by their parallax"
    depth = "32-bit float" if facts["depth"] == 32 else f"{facts['depth']}-bit"
    lines = {
        "layout": LAYOUT_NAMES.get(facts["layout"], facts["layout"]),
        "grid": "{}×{} (rows × columns)".format(*facts["grid"]) + unordered,
        "size": f"{facts['width']}×{facts['height']} (width × height)",
        "depth": f"{depth} {CHANNEL_NAMES[facts['channels']]}" + ", in an ICC profile" * facts["profile"],
        "lit": "all views" if facts["lit"] == facts["grid"] else "the central {}×{}".format(*facts["lit"]),
        "ignored": listing(facts["ignored"]) or "nothing",
    }
    say(facts["source"])
    for label, text in lines.items():
        say(f"  {label:8} {text}")
