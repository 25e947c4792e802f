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


def to_csv(rows: Rows) -> str:
    """Unrounded, for programs and spreadsheets."""
    keys = _columns_in(rows)
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(["scene", "model", *keys])
    writer.writerows([_cell_text(row["scene"]), _cell_text(row["model"]), *map(row.get, keys)] for row in rows)
    return file.getvalue()


def to_markdown(rows: Rows) -> str:
    headings, *body = _cells(rows, lambda name: re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", name))
    rule = [":--", ":--", *["--:"] * (len(headings) - 2)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (headings, rule, *body))


def to_latex(rows: Rows) -> str:
    cells = _cells(rows, _latex_text)
    headings, *body = (" & ".join(line) + r" \\" for line in cells)
    begin = rf"\begin{{tabular}}{{ll{'r' * (len(cells[0]) - 2)}}}"
    return "\n".join([begin, r"\hline", headings, r"\hline", *body, r"\hline", r"\end{tabular}", ""])


def _columns_in(rows: Rows) -> list[str]:
    return [key for key in COLUMNS if any(row.get(key) is not None for row in rows)]


def _cells(rows: Rows, escape: Callable[[str], str]) -> list[list[str]]:
    keys = _columns_in(rows)
    lines = [["scene", "model", *(COLUMNS[key][0] for key in keys)]]
    for row in rows:
        names = [escape(" ".join(row[key].split())) for key in ("scene", "model")]
        lines.append(names + ["" if row.get(key) is None else f"{row[key]:.{COLUMNS[key][1]}f}" for key in keys])
    return lines


def _cell_text(name: str) -> str:
    # A spreadsheet would run such a name as a formula.
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


def _latex_text(name: str) -> str:
    def escape(match: re.Match[str]) -> str:
        letter = match[0]
        if letter in LATEX_NAMES:
            return rf"\text{LATEX_NAMES[letter]}{{}}"
        # After \\, a bare [ or * would be read as an argument of the line break.
        return f"{{{letter}}}" if letter in "[*" else f"\\{letter}"

    return re.sub(r"[\\~^<>|&%$#_{}\[*]", escape, name)
