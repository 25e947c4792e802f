"""Turn a few views of a light field into a dense grid.

import lfsr_cli as lfsr
lfsr.write(lfsr.upscale(lfsr.read("scene/"), views=(7, 7)), "dense/")
"""

from typing import TYPE_CHECKING

from lfsr_cli.lazy import lazy_exports

if TYPE_CHECKING:
    from lfsr_cli.errors import LfsrError
    from lfsr_cli.files import read, write
    from lfsr_cli.lightfield import LightField
    from lfsr_cli.synthesis import Engine, stream, upscale
    from lfsr_cli.uses.animating import animate
    from lfsr_cli.uses.epis import epi
    from lfsr_cli.uses.focusing import focal_stack, refocus
    from lfsr_cli.uses.ranging import depth
    from lfsr_cli.uses.viewing import view

__all__ = [
    "Engine",
    "LfsrError",
    "LightField",
    "animate",
    "depth",
    "epi",
    "focal_stack",
    "read",
    "refocus",
    "stream",
    "upscale",
    "view",
    "write",
]
__getattr__ = lazy_exports(
    __name__,
    {
        "errors": ["LfsrError"],
        "files": ["read", "write"],
        "lightfield": ["LightField"],
        "synthesis": ["Engine", "stream", "upscale"],
        "uses.animating": ["animate"],
        "uses.epis": ["epi"],
        "uses.focusing": ["focal_stack", "refocus"],
        "uses.ranging": ["depth"],
        "uses.viewing": ["view"],
    },
)
