"""Turn the example's four corners into 7×7 views: python examples/upscale.py [OUT]"""

import sys
from pathlib import Path

import lfsr_cli as lfsr

corners = lfsr.read(Path(__file__).parent / "corners")
dense = lfsr.upscale(corners, views=(7, 7))
written = lfsr.write(dense, sys.argv[1] if len(sys.argv) > 1 else "dense")
print(f"{written.path} holds {dense.array().shape}: rows, columns, height, width, channels")
