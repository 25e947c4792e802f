"""Scores as CSV, Markdown and LaTeX. Names of scenes and models stay text in each."""

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

Rows = Sequence[Mapping[str, Any]]  # each with a scene, a model and some of COLUMNS

COLUMNS = {  # key: heading, decimals
    "psnr": ("Y PSNR (dB)", 2),
    "ssim": ("SSIM", 4),
    "rgb_psnr": ("RGB PSNR (dB)", 2),
    "angular_psnr": ("angular PSNR (dB)", 2),
    "seconds": ("seconds", 2),
}
LATEX_NAMES = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
LATEX_SIGNS = {"×": r"$\times$", "-": "-{}"}  # two hyphens would become a dash


def to_csv(rows: Rows) -> str:
    """Unrounded, for programs and spreadsheets."""
    keys = _columns_in(rows)
    lines = [[csv_text(row["scene"]), csv_text(row["model"]), *map(row.get, keys)] for row in rows]
    return csv_of([["scene", "model", *keys], *lines])


def to_markdown(rows: Rows) -> str:
    return markdown_of(_cells(rows, markdown_text), text_columns=2)


def to_latex(rows: Rows) -> str:
    cells = _cells(rows, latex_text)
    headings, *body = (" & ".join(line) + r" \\" for line in cells)
    begin = rf"\begin{{tabular}}{{ll{'r' * (len(cells[0]) - 2)}}}"
    return "\n".join([begin, r"\hline", headings, r"\hline", *body, r"\hline", r"\end{tabular}", ""])


def _columns_in(rows: Rows) -> list[str]:
    return [key for key in COLUMNS if any(row.get(key) is not None for row in rows)]


def _cells(rows: Rows, escape: Callable[[str], str]) -> list[list[str]]:
    keys = _columns_in(rows)
    lines = [["scene", "model", *(COLUMNS[key][0] for key in keys)]]
    for row in rows:
        names = [escape(row[key]) for key in ("scene", "model")]
        lines.append(names + ["" if row.get(key) is None else f"{row[key]:.{COLUMNS[key][1]}f}" for key in keys])
    return lines


def csv_of(lines: Sequence[Sequence[Any]]) -> str:
    file = io.StringIO()
    csv.writer(file).writerows(lines)
    return file.getvalue()


def markdown_of(lines: list[list[str]], text_columns: int) -> str:
    """The first line holds the headings."""
    rule = [":--" if column < text_columns else "--:" for column in range(len(lines[0]))]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (lines[0], rule, *lines[1:]))


def csv_text(name: str) -> str:
    # A spreadsheet would run such a name as a formula.
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


def markdown_text(name: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(name.split()))


def latex_text(name: str) -> str:
    def escape(match: re.Match[str]) -> str:
        letter = match[0]
        if letter in LATEX_NAMES:
            return rf"\text{LATEX_NAMES[letter]}{{}}"
        if letter in LATEX_SIGNS:
            return LATEX_SIGNS[letter]
        # After \\, a bare [ or * would be read as an argument of the line break.
        return f"{{{letter}}}" if letter in "[*" else f"\\{letter}"

    return re.sub(r"[\\~^<>|&%$#_{}\[*×]|-(?=-)", escape, " ".join(name.split()))
