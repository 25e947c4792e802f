"""The folder that `lfsr eval --report` writes: a figure for each scene, and the table in three notations."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from lfsr_cli import formats
from lfsr_cli.lightfield import LightField
from lfsr_cli.metrics import BORDER
from lfsr_cli.visuals.comparison import Scored, comparison_figure
from lfsr_cli.visuals.pixels import for_screen
from lfsr_cli.visuals.tables import Rows, to_csv, to_latex, to_markdown

__all__ = ["Report", "Scored"]

TABLES = ("scores.csv", "scores.md", "scores.tex")


class Report:
    """Make one before scoring, so that a folder which holds an earlier report is refused at once."""

    def __init__(self, folder: Path | str, inputs: Iterable[Path] = (), *, overwrite: bool = False) -> None:
        self.folder, self._inputs, self._overwrite = Path(folder), list(inputs), overwrite
        self._names: set[str] = set()
        for name in TABLES:
            self._check(name)

    def add_scene(self, name: str, truth: LightField, models: Mapping[str, Scored], border: int = BORDER) -> Path:
        stem = name.replace("/", "_")
        while stem.casefold() in self._names:  # two datasets may each have a scene of this name
            stem += "_"
        self._names.add(stem.casefold())
        truth = for_screen(truth)
        models = {model: scored._replace(result=for_screen(scored.result)) for model, scored in models.items()}
        # In a folder of its own, since figures beside a light field's files would be read as part of it.
        path = self._check(f"figures/{stem}.png")
        formats.save_file(
            path, comparison_figure(name, truth, models, border).encode(".png"), overwrite=self._overwrite
        )
        return path

    def add_tables(self, rows: Rows, means: Rows = ()) -> None:
        """The CSV has no means, which would spoil a spreadsheet's own."""
        texts = to_csv(rows), to_markdown([*rows, *means]), to_latex([*rows, *means])
        for name, text in zip(TABLES, texts, strict=True):
            formats.save_file(self._check(name), text.encode(errors="replace"), overwrite=self._overwrite)

    def _check(self, name: str) -> Path:
        for source in (*self._inputs, None):
            formats.check_file_destination(self.folder / name, overwrite=self._overwrite or bool(source), source=source)
        return self.folder / name
