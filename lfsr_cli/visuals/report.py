"""The folder that `lfsr eval --report` writes: figures of each scene, and tables in three notations."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from lfsr_cli import formats
from lfsr_cli.lightfield import LightField
from lfsr_cli.metrics import BORDER
from lfsr_cli.progress import Note, ignore
from lfsr_cli.visuals.comparison import comparison_figure
from lfsr_cli.visuals.details import Choices, Scored, chosen_details
from lfsr_cli.visuals.paper_figure import paper_figure
from lfsr_cli.visuals.paper_table import PaperTable
from lfsr_cli.visuals.pixels import for_screen
from lfsr_cli.visuals.tables import Rows, to_csv, to_latex, to_markdown

__all__ = ["Report", "Scored"]

TABLES = ("scores.csv", "scores.md", "scores.tex")
PAPER_TABLES = ("table.csv", "table.md", "table.tex")


class Report:
    """Make one before scoring, so that a folder which holds an earlier report is refused at once."""

    def __init__(
        self,
        folder: Path | str,
        inputs: Iterable[Path] = (),
        *,
        overwrite: bool = False,
        choices: Choices | None = None,
        note: Note = ignore,
    ) -> None:
        self.folder, self._inputs, self._overwrite = Path(folder), list(inputs), overwrite
        self._choices, self._note = choices or Choices(), note
        self._names: set[str] = set()
        for name in TABLES + PAPER_TABLES:
            self._check(name)

    def add_scene(self, name: str, truth: LightField, models: Mapping[str, Scored], border: int = BORDER) -> Path:
        stem = name.replace("/", "_")
        while stem.casefold() in self._names:  # two datasets may each have a scene of this name
            stem += "_"
        self._names.add(stem.casefold())
        truth = for_screen(truth)
        models = {model: scored._replace(result=for_screen(scored.result)) for model, scored in models.items()}
        details = chosen_details(name, truth, models, border, self._choices, self._note)
        # In a folder of its own, since figures beside a light field's files would be read as part of it.
        title = name.rpartition("/")[2]
        self._save(f"figures/{stem}.pdf", paper_figure(title, truth, models, details).encode(".pdf"))
        return self._save(f"figures/{stem}.png", comparison_figure(name, truth, models, details).encode(".png"))

    def add_tables(self, rows: Rows, means: Rows = ()) -> None:
        """The CSV has no means, which would spoil a spreadsheet's own."""
        self._save_texts(TABLES, (to_csv(rows), to_markdown([*rows, *means]), to_latex([*rows, *means])))

    def add_paper_table(self, table: PaperTable) -> None:
        self._save_texts(PAPER_TABLES, (table.to_csv(), table.to_markdown(), table.to_latex()))

    def _save_texts(self, names: Iterable[str], texts: Iterable[str]) -> None:
        for name, text in zip(names, texts, strict=True):
            self._save(name, text.encode(errors="replace"))

    def _save(self, name: str, data: bytes) -> Path:
        formats.save_file(path := self._check(name), data, overwrite=self._overwrite)
        return path

    def _check(self, name: str) -> Path:
        target = (self.folder / name).resolve()
        # Listing a dataset's files is slow, and only one that holds the target could lose any.
        for source in (*(each for each in self._inputs if target.is_relative_to(each.resolve())), None):
            formats.check_file_destination(self.folder / name, overwrite=self._overwrite or bool(source), source=source)
        return self.folder / name
