"""What the files alone say of a light field. `pipeline.arrangement` asks the pictures for the rest."""

from typing import NamedTuple

from lfsr_cli.formats.stereo.clips import Clip
from lfsr_cli.lightfield import Grid, LightField


class Stored(NamedTuple):
    field: LightField  # one row, if the views are only counted
    counted: tuple[str, ...] = ()  # what each view is called, where nothing states its row and column
    named_grid: Grid | None = None  # of counted views, by the convention of their names
    settled: bool = False  # lfsr wrote the views in this very order
    clip: Clip | None = None  # whose frames are yet to be picked; `field` then stands for its first

    @classmethod
    def stack(cls, row: LightField, word: str) -> "Stored":
        """The pictures of one file, called "page 1" and so on."""
        return cls(row, tuple(f"{word} {number}" for number in range(1, row.grid[1] + 1)))
