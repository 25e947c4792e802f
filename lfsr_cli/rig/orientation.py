"""The eight ways in which a grid of views can be numbered. Upright has row 0 on top and column 0 on the left."""

from dataclasses import replace
from typing import NamedTuple

from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import Grid, LightField


class Orientation(NamedTuple):
    """How the given order differs from the upright one: the upright grid is mirrored, and then its axes are swapped."""

    mirrored_rows: bool = False  # the cameras are listed from bottom to top
    mirrored_columns: bool = False  # from right to left
    swapped: bool = False  # the row index moves the camera sideways

    @classmethod
    def named(cls, name: str) -> "Orientation":
        if name not in ORIENTATIONS:
            raise LfsrError(f"there is no orientation '{name}'. Use auto or one of {', '.join(ORIENTATIONS)}.")
        return ORIENTATIONS[name]

    @property
    def name(self) -> str:
        return next(name for name, orientation in ORIENTATIONS.items() if orientation == self)

    def turn_grid(self, grid: Grid) -> Grid:
        """A given grid -> the upright one, or the reverse."""
        return (grid[1], grid[0]) if self.swapped else grid

    def given_place(self, row: int, column: int, upright_grid: Grid) -> Grid:
        """A view's place in an upright grid of any fineness -> its place in the user's order."""
        return self.turn_grid(self._mirror(row, column, upright_grid))

    def upright_place(self, row: int, column: int, given_grid: Grid) -> Grid:
        """The inverse of `given_place`."""
        return self._mirror(*self.turn_grid((row, column)), self.turn_grid(given_grid))

    def to_upright(self, field: LightField) -> LightField:
        grid = self.turn_grid(field.grid)
        return replace(field, grid=grid, view=lambda r, c: field.view(*self.given_place(r, c, grid)))

    def to_given(self, field: LightField) -> LightField:
        grid = self.turn_grid(field.grid)
        return replace(field, grid=grid, view=lambda r, c: field.view(*self.upright_place(r, c, grid)))

    def _mirror(self, row: int, column: int, grid: Grid) -> Grid:
        return (
            grid[0] - 1 - row if self.mirrored_rows else row,
            grid[1] - 1 - column if self.mirrored_columns else column,
        )


ORIENTATIONS = {
    "upright": Orientation(),
    "mirror-rows": Orientation(True, False),
    "mirror-columns": Orientation(False, True),
    "mirror-both": Orientation(True, True),
    "swap": Orientation(False, False, True),
    "swap-mirror-rows": Orientation(True, False, True),
    "swap-mirror-columns": Orientation(False, True, True),
    "swap-mirror-both": Orientation(True, True, True),
}
