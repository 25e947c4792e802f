"""One picture for two eyes."""

import numpy as np

from lfsr_cli.lightfield import Pixels, cast
from lfsr_cli.ops import icc
from lfsr_cli.visuals.pixels import to_screen

STYLES = ("side-by-side", "crossed", "anaglyph")
# Eric Dubois's least-squares projection for red and cyan glasses, from each eye's linear sRGB.
LEFT_EYE = np.array([[0.437, 0.449, 0.164], [-0.062, -0.062, -0.024], [-0.048, -0.050, -0.017]], np.float32)
RIGHT_EYE = np.array([[-0.011, -0.032, -0.007], [0.377, 0.761, 0.009], [-0.026, -0.093, 1.234]], np.float32)
LIGHT = icc.srgb_to_linear(np.linspace(0, 1, 256, dtype=np.float32))
LEVELS = np.interp(np.linspace(0, 1, 2**16), LIGHT, np.arange(256)).round().astype(np.uint8)  # by 16-bit light


def anaglyph(left: Pixels, right: Pixels) -> Pixels:
    """Two sRGB views -> (H, W, 3) of 8 bits, for a red filter on the left eye."""
    light = LIGHT[to_screen(left)] @ LEFT_EYE.T + LIGHT[to_screen(right)] @ RIGHT_EYE.T
    return LEVELS[cast(light, np.uint16)]
