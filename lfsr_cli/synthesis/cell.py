"""The one wrapper around every model: it pads, tiles, picks the precision, clamps and crops."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from lfsr_cli.cameras import Cameras
from lfsr_cli.lightfield import LightField, colours_of
from lfsr_cli.models.interface import Rendering
from lfsr_cli.models.precision import autocast
from lfsr_cli.ops.tiling import Tile, Window, cut_tiles, round_up
from lfsr_cli.rig import Cell
from lfsr_cli.synthesis.colour import Levels, bicubic_across_views, store_pixels, to_planes
from lfsr_cli.synthesis.device import upload
from lfsr_cli.synthesis.engine import Engine


class Planes(NamedTuple):
    """A tile of T target views."""

    luma: Tensor  # (T, h, w)
    chroma: Tensor | None  # (T, 2, h, w)
    alpha: Tensor | None  # (T, h, w)


class Layer:
    """A plane (4, H, W) from 0 to 1 that must move as the luma does: along its flows, or else through the model."""

    def __init__(self, corners: Tensor, cameras: Cameras, engine: Engine, sampling: str) -> None:
        self.model, self.sampling = engine.model, sampling
        self.state = corners[:, None] if self.model.has_geometry else self.model.prepare(corners, cameras)

    def render(self, rendering: Rendering, targets: Tensor, tile: Tile) -> Tensor:
        if self.model.has_geometry:
            return _along_flows(self.state, rendering, tile, self.sampling)[:, 0]
        return tile.trim(self.model.render(self.state, targets, tile.seen).luma).float()


class PreparedCell:
    """Four corner views on the device, and what the model has made of them."""

    @torch.inference_mode()
    def __init__(self, field: LightField, cell: Cell, engine: Engine, *, for_depth: bool = False) -> None:
        self.engine, self.size, colours = engine, field.size, colours_of(field.channels)
        self.model = model = engine.model.serving(cell.cameras)
        with engine.stage("colour"):
            self.levels = Levels.of(field.view(*at) for at in cell.places) if field.dtype.kind == "f" else Levels()
            planes, highlights = self._planes(field, cell, slice(0, colours if model.sees_colour else 1)), None
            if self.levels.brightest > 1:
                planes[:, 0], highlights = self.levels.split(planes[:, 0])
        with engine.stage("match"), autocast(engine.device, engine.precision):
            cameras = cell.cameras.map(lambda values: upload(values, engine.device))
            self.state = (model.prepare_depth if for_depth else model.prepare)(model.corners_of(planes), cameras)
            del planes  # a model that keeps its own copy should not pay for two
            # A cubic would ring around a glint that is a hundred times brighter than its surroundings.
            self.highlights = None if highlights is None else Layer(highlights, cameras, engine, "bilinear")
            self.alpha = None
            if field.channels > colours:
                alpha = self._planes(field, cell, slice(colours, colours + 1))[:, 0]
                self.alpha = Layer(alpha, cameras, engine, "bicubic")
        with engine.stage("colour"):  # only now, since memory peaks while matching
            self.coloured = colours == 3
            made_by_model = model.sees_colour and engine.chroma == "warped"
            self.chroma = self._planes(field, cell, slice(1, 3)) if self.coloured and not made_by_model else None

    def _planes(self, field: LightField, cell: Cell, wanted: slice) -> Tensor:
        """Some of the corners' planes (4, C, H, W), padded as the model needs."""
        device = self.engine.device
        height, width = (round_up(side, self.engine.model.multiple) for side in self.size)
        padding = (0, width - self.size[1], 0, height - self.size[0])
        planes = torch.empty(4, wanted.stop - wanted.start, height, width, device=device)
        for corner, place in enumerate(cell.places):
            planes[corner] = F.pad(to_planes(upload(field.view(*place), device))[wanted], padding, "replicate")
        return planes

    def disparity(self, targets: Tensor) -> Tensor:
        """Targets (T, 2) -> their disparity (T, H, W), from a model that finds any."""
        disparity_at: Any = self.model.disparity_at
        return disparity_at(self.state, targets)

    def render(self, targets: Tensor, tile: Tile) -> Planes:
        """Targets (T, 2) -> the part of their views that a tile keeps."""
        engine = self.engine
        with engine.stage("render"), autocast(engine.device, engine.precision):
            rendering = self.model.render(self.state, targets, tile.seen)
            luma = tile.trim(rendering.luma).float()
            if self.highlights:
                luma = self.levels.joined(luma, self.highlights.render(rendering, targets, tile))
            alpha = self.alpha.render(rendering, targets, tile) if self.alpha else None
        if self.chroma is None:
            own = rendering.chroma if self.coloured else None
            return Planes(luma, None if own is None else tile.trim(own), alpha)
        with engine.stage("colour"):
            if engine.chroma == "bicubic" or rendering.follow is None:
                return Planes(luma, bicubic_across_views(tile.kept.crop(self.chroma), targets), alpha)
            return Planes(luma, _along_flows(self.chroma, rendering, tile, self.model.chroma_sampling), alpha)


def _along_flows(planes: Tensor, rendering: Rendering, tile: Tile, sampling: str) -> Tensor:
    """The corners' planes (4, C, H, W), warped and blended as the luma was -> (T, C, h, w)."""
    assert rendering.follow, "a model with geometry lets planes follow"
    return tile.trim(rendering.follow(planes, sampling))


@torch.inference_mode()
def render_batch(
    cells: Sequence[PreparedCell], targets: Tensor, out: Tensor, engine: Engine, clip: bool = True
) -> Tensor:
    """Fill `out` (T, H, W, C) with the mean of what each cell sees at its own targets (cells, T, 2).

    Returns the sum of all luma, which is finite unless the model failed.
    """
    checksum = torch.zeros((), device=out.device)
    levels = Levels(min(cell.levels.darkest for cell in cells), max(cell.levels.brightest for cell in cells))
    for tile in cut_tiles(cells[0].size, engine.tile, engine.model.halo, engine.model.multiple):
        lumas, *others = zip(*(cell.render(own, tile) for cell, own in zip(cells, targets, strict=True)), strict=True)
        with engine.stage("colour"):
            luma, (chroma, alpha) = _mean(lumas), (None if planes[0] is None else _mean(planes) for planes in others)
            checksum += luma.sum()
            store_pixels(luma, chroma, _crop_pixels(out, tile.kept), clip, alpha, levels)
    return checksum


def _mean(tensors: Sequence[Tensor]) -> Tensor:
    return tensors[0] if len(tensors) == 1 else torch.stack(list(tensors)).mean(0)


def _crop_pixels(images: Tensor, window: Window) -> Tensor:
    """A window of (..., H, W, C)."""
    return window.crop(images.movedim(-1, 0)).movedim(0, -1)
