"""What is known of a lens that its corner views cannot show."""

from lfsr_cli.lightfield import LightField
from lfsr_cli.rig.survey import Survey

# Shorter and longer sides from the Light Field Toolbox and from Lytro Power Tools, less the rim that some trim.
ILLUM_SIZES = ((range(424, 436), range(616, 627)), (range(368, 378), range(532, 543)))
ILLUM_ABERRATION = 0.1  # as `Cameras` has it, for the central 7×7; captures measure 0.06 to 0.19
CLEANEST_CAPTURE = 0.04  # pixels of tracking error; with less, the views are drawn and not shot


def is_illum(field: LightField, survey: Survey) -> bool:
    """Whether four views are of a Lytro Illum's size, and as imperfect as a camera's."""
    shorter, longer = sorted(field.size)
    sized = any(shorter in shorts and longer in longs for shorts, longs in ILLUM_SIZES)
    return field.grid == (2, 2) and sized and survey.error > CLEANEST_CAPTURE
