"""The one wrapper around every model: it pads, tiles, picks the precision, clamps and crops."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from lfsr_cli.lightfield import LightField
from lfsr_cli.models.interface import Cameras, Window
from lfsr_cli.models.precision import autocast
from lfsr_cli.models.warp import follow
from lfsr_cli.rig import Cell
from lfsr_cli.synthesis.colour import bicubic_across_views, store_pixels, to_planes
from lfsr_cli.synthesis.device import upload
from lfsr_cli.synthesis.engine import Engine
from lfsr_cli.synthesis.tiles import Tile, cut_tiles, round_up


class PreparedCell:
    """Four corner views on the device, and what the model has made of them."""

    @torch.inference_mode()
    def __init__(self, field: LightField, cell: Cell, engine: Engine, *, for_depth: bool = False) -> None:
        self.engine, self.size = engine, field.size
        with engine.stage("colour"):
            luma = self._planes(field, cell, slice(0, 1))[:, 0]
        with engine.stage("match"), autocast(engine.device, engine.precision):
            positions, offsets = upload(cell.positions, engine.device), upload(cell.offsets, engine.device)
            prepare = engine.model.prepare_depth if for_depth else engine.model.prepare
            self.state = prepare(luma, Cameras(positions, offsets, cell.aberration))
        del luma  # a model that keeps its own copy should not pay for two
        with engine.stage("colour"):  # only now, since memory peaks while matching
            self.chroma = self._planes(field, cell, slice(1, 3)) if field.channels == 3 else None

    def _planes(self, field: LightField, cell: Cell, wanted: slice) -> Tensor:
        """Some of the corners' planes (4, C, H, W), padded as the model needs."""
        device = self.engine.device
        height, width = (round_up(side, self.engine.model.multiple) for side in self.size)
        padding = (0, width - self.size[1], 0, height - self.size[0])
        planes = torch.empty(4, wanted.stop - wanted.start, height, width, device=device)
        for corner, place in enumerate(cell.places):
            planes[corner] = F.pad(to_planes(upload(field.view(*place), device))[wanted], padding, "replicate")
        return planes

    def render(self, targets: Tensor, tile: Tile) -> tuple[Tensor, Tensor | None]:
        """Targets (T, 2) -> the luma (T, h, w) and any chroma (T, 2, h, w) that a tile keeps."""
        engine, kept = self.engine, tile.kept_of_seen
        with engine.stage("render"), autocast(engine.device, engine.precision):
            rendering = engine.model.render(self.state, targets, tile.seen)
            luma = kept.crop(rendering.luma).float()
        if self.chroma is None:
            return luma, None
        with engine.stage("colour"):
            if engine.chroma == "bicubic" or rendering.grids is None or rendering.weights is None:
                return luma, bicubic_across_views(tile.kept.crop(self.chroma), targets)
            grids, weights = _crop_pixels(rendering.grids, kept), kept.crop(rendering.weights).float()
            return luma, follow(self.chroma, grids, weights, engine.model.chroma_sampling)


@torch.inference_mode()
def render_batch(cells: Sequence[PreparedCell], targets: Tensor, out: Tensor, clip: bool = True) -> Tensor:
    """Fill `out` (T, H, W, C) with the mean of what each cell sees at its own targets (cells, T, 2).

    Returns the sum of all luma, which is finite unless the model failed.
    """
    engine = cells[0].engine
    checksum = torch.zeros((), device=out.device)
    for tile in cut_tiles(cells[0].size, engine.tile, engine.model.halo, engine.model.multiple):
        lumas, chromas = zip(*(cell.render(own, tile) for cell, own in zip(cells, targets, strict=True)), strict=True)
        with engine.stage("colour"):
            luma, chroma = _mean(lumas), None if chromas[0] is None else _mean(chromas)
            checksum += luma.sum()
            store_pixels(luma, chroma, _crop_pixels(out, tile.kept), clip)
    return checksum


def _mean(tensors: Sequence[Tensor]) -> Tensor:
    return tensors[0] if len(tensors) == 1 else torch.stack(list(tensors)).mean(0)


def _crop_pixels(images: Tensor, window: Window) -> Tensor:
    """A window of (..., H, W, C)."""
    return window.crop(images.movedim(-1, 0)).movedim(0, -1)
