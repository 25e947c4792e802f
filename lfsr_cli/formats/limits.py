"""The most that lfsr takes. Headers are checked against these before anything is decoded."""

from zipfile import ZipInfo

from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import Grid, Size, as_text, dimensions

MAX_VIEWS = 65 * 65  # the same in and out, so that every output can be read back
MAX_VIEW_PIXELS = 100_000_000
MAX_IMAGE_PIXELS = 500_000_000  # a MacPI or mosaic, which is held whole in memory
MAX_ARRAY_SAMPLES = 2_000_000_000  # a .npz, .mat or .h5, likewise
MAX_ZIPPED_BYTES = 2**31  # one file of an archive, likewise
MAX_VIDEO_SECONDS, MAX_CLIP_FRAMES = 20, 1200
MAX_VIDEO_PIXELS, MAX_ANIMATION_PIXELS = 5_000_000_000, 1_000_000_000  # in all frames, as all must be decoded
SMALL_BYTES, MAX_ZIP_RATIO = 2**26, 200  # no large photograph packs tighter


def check_grid(grid: Grid, subject: object) -> None:
    if min(grid) < 1 or grid[0] * grid[1] > MAX_VIEWS:
        raise LfsrError(
            f"{subject}: a grid of {as_text(grid)} views is outside the limit of 1 to {MAX_VIEWS:,} (65×65). "
            "Use a grid within it."
        )


def check_size(size: Size, subject: object, limit: int = MAX_VIEW_PIXELS) -> None:
    if size[0] * size[1] > limit:
        raise LfsrError(
            f"{subject} is {dimensions(size)}, past the limit of {limit // 10**6} megapixels. Scale it down or crop it."
        )


def check_packing(member: ZipInfo, subject: object) -> None:
    if member.file_size > min(MAX_ZIPPED_BYTES, max(SMALL_BYTES, MAX_ZIP_RATIO * member.compress_size)):
        raise LfsrError(
            f"{subject} unpacks to {member.file_size / 1e6:,.0f} MB, past the limit for a zipped file of 2 GiB and "
            f"{MAX_ZIP_RATIO} times its packed size. Unpack the archive first."
        )
