"""Remake examples/corners, the four corner views of a generated scene. With a folder, also write its real 7×7 there."""

import sys
from pathlib import Path

from lfsr_cli import formats
from lfsr_cli.scenes import generate_light_field

scene, _ = generate_light_field((7, 7), (240, 320), shift=14, seed=14)
for row, column in (0, 0), (0, 6), (6, 0), (6, 6):
    path = Path(__file__).parent / "corners" / f"view_{row:02}_{column:02}.png"
    formats.save_file(path, formats.encode_image(scene.view(row, column), ".png"))
if len(sys.argv) > 1:
    formats.write(scene, sys.argv[1])
