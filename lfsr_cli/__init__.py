"""Turn a few views of a light field into a dense grid.

import lfsr_cli as lfsr
lfsr.write(lfsr.upscale(lfsr.read("scene/"), views=(7, 7)), "dense/")

The public names are listed in __init__.pyi. Each is imported on first use, since torch alone takes a second to load.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
