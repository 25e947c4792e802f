"""Find a rig once, for the frames of a video to share."""

from dataclasses import replace
from typing import Unpack

from lfsr_cli.pipeline.options import Keywords, Options
from lfsr_cli.pipeline.pipeline import calibrated_rig
from lfsr_cli.pipeline.reading import Source, as_field
from lfsr_cli.pipeline.selection import usable_block
from lfsr_cli.rig import Rig


def calibrate(field: Source, **keywords: Unpack[Keywords]) -> Rig:
    """The order of a frame's views, their cameras and any alignment, to pass to other functions as `rig`."""
    options = Options.of(keywords)
    field = as_field(field, options)
    rig = calibrated_rig(usable_block(field, options.crop), options)
    for text in rig.notes:
        options.note(text)
    return replace(rig, given=rig.given._replace(grid=field.grid))
