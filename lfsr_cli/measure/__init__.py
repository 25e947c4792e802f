"""How good a model is, and how fast."""

from lfsr_cli.measure.evaluation import luma_psnr

__all__ = ["luma_psnr"]
