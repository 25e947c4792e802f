"""A picture of a run's log."""

import io
from collections.abc import Sequence

from matplotlib.figure import Figure

from lfsr_cli.training.log import Entry

PANELS = {"loss": "loss", "psnr": "validation Y PSNR (dB)", "rate": "learning rate"}


def draw_curves(entries: Sequence[Entry]) -> bytes:
    """A PNG of the loss, the validation PSNR and the rate by step."""
    figure = Figure(figsize=(8, 7))
    figure.subplots_adjust(0.12, 0.08, 0.97, 0.97, hspace=0.08)
    for axes, (column, label) in zip(figure.subplots(len(PANELS), sharex=True), PANELS.items(), strict=True):
        known = [entry for entry in entries if getattr(entry, column) is not None]
        values = [getattr(entry, column) for entry in known]
        axes.plot([entry.step for entry in known], values, marker="." if len(known) < 100 else "", linewidth=1)
        axes.set_ylabel(label)
        axes.grid(alpha=0.3)
    axes.set_xlabel("step")
    file = io.BytesIO()
    figure.savefig(file, format="png")
    return file.getvalue()
