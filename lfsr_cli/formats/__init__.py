"""Files <-> views. `lfsr_cli.read` is the way in: it also decides what grid the views form."""

from lfsr_cli.formats.batch import Outcome, find_batch, make_stamp, run_scene
from lfsr_cli.formats.images import decode_image, encode_image
from lfsr_cli.formats.limits import check_grid
from lfsr_cli.formats.order import ORDERS
from lfsr_cli.formats.quilt import DISPLAYS
from lfsr_cli.formats.reader import LAYOUTS, read_stored
from lfsr_cli.formats.staging import check_file_destination, save_file
from lfsr_cli.formats.stored import Stored
from lfsr_cli.formats.vignetting import lit_block
from lfsr_cli.formats.writer import FORMATS, Written, check_destination, write

__all__ = [
    "DISPLAYS",
    "FORMATS",
    "LAYOUTS",
    "ORDERS",
    "Outcome",
    "Stored",
    "Written",
    "check_destination",
    "check_file_destination",
    "check_grid",
    "decode_image",
    "encode_image",
    "find_batch",
    "lit_block",
    "make_stamp",
    "read_stored",
    "run_scene",
    "save_file",
    "write",
]
