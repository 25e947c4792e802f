"""The views that got light. A plenoptic camera's aperture is round, so the outer views of its grid are dark."""

from itertools import product

from lfsr_cli.lightfield import LightField, colours_of

DARK_SHARE = 0.7  # of the central view's mean level; cameras of one array differ by less
FULLY_LIT_SHARE = 0.9  # asked of the views beside a dark rim, which the aperture cuts in part
PAPERS_SIDE = 7  # the block that is always taken to be usable, unless it is dark
SMALLEST_VIGNETTED_SIDE = 5


def lit_block(field: LightField) -> LightField:
    """The largest central block whose corners, and so all of whose views, are lit."""
    rows, columns = field.grid
    if min(rows, columns) < SMALLEST_VIGNETTED_SIDE:
        return field
    centre = level(field, rows // 2, columns // 2)
    for margin in range(min(rows, columns) - 1):
        block = field.central((rows - margin, columns - margin))
        least = centre * (FULLY_LIT_SHARE if margin and min(block.grid) > PAPERS_SIDE else DARK_SHARE)
        if all(level(block, *corner) >= least for corner in product(*((0, side - 1) for side in block.grid))):
            return block
    return field  # its views differ in brightness, but not as an aperture makes them


def level(field: LightField, row: int, column: int) -> float:
    return float(field.view(row, column)[::3, ::3, : colours_of(field.channels)].mean())
