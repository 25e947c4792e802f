"""How good a model is, and how fast."""

from typing import TYPE_CHECKING

from lfsr_cli.lazy import lazy_exports

if TYPE_CHECKING:
    from lfsr_cli.measure.evaluation import luma_psnr

__all__ = ["luma_psnr"]

__getattr__ = lazy_exports(__name__, {"evaluation": ["luma_psnr"]})
