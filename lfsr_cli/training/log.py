"""A run's CSV log."""

import csv
from pathlib import Path
from typing import NamedTuple

from lfsr_cli.errors import LfsrError


class Entry(NamedTuple):
    step: int  # steps taken
    loss: float  # the mean since the entry before
    rate: float
    seconds: float
    psnr: float | None = None


def read_log(path: Path) -> list[Entry]:
    """The log's whole lines: a run that is killed may leave half of one."""
    lines = path.read_text().splitlines(keepends=True)[1:] if path.exists() else []
    rows = csv.reader(line for line in lines if line.endswith("\n"))
    try:
        return [Entry(int(s), float(loss), float(r), float(t), float(p) if p else None) for s, loss, r, t, p in rows]
    except ValueError as error:
        raise LfsrError(f"{path} is not as lfsr wrote it. Move it away; the run resumes without it.") from error


def rewind_log(path: Path, step: int) -> None:
    """Start the log, or drop the entries after the step from which a run resumes."""
    entries = [entry for entry in read_log(path) if entry.step <= step]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([Entry._fields, *entries])


def append_to_log(path: Path, entry: Entry) -> None:
    with path.open("a", newline="") as file:
        csv.writer(file).writerow(entry)
