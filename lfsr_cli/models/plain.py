"""A researcher's own `nn.Module` as a model. Only the packing of its tensors is lfsr's."""

from typing import Any

import torch
from torch import Tensor, nn

from lfsr_cli.errors import LfsrError, UsageError
from lfsr_cli.lightfield import Grid, GridLike, as_text
from lfsr_cli.models.grid_network import GridNetwork
from lfsr_cli.models.interface import Model
from lfsr_cli.models.task import Task
from lfsr_cli.ops.tiling import round_up

LAYOUTS = ("mosaic", "macpi", "stack")
CORNERS = (2, 2)
PROBE_SIDE = 32
CLEARLY_CLOSER = 3


def packed(views: Tensor, layout: str) -> Tensor:
    """Views (B, rows, columns, H, W) -> a mosaic or MacPI (B, 1, rows·H, columns·W), or a stack (B, views, H, W)."""
    if layout == "stack":
        return views.flatten(1, 2)
    batch, rows, columns, height, width = views.shape
    axes = (0, 1, 3, 2, 4) if layout == "mosaic" else (0, 3, 1, 4, 2)
    return views.permute(axes).reshape(batch, 1, rows * height, columns * width)


def unpacked(image: Tensor, layout: str, grid: Grid) -> Tensor:
    """A mosaic or MacPI (B, rows·H, columns·W) -> its views (B, rows·columns, H, W)."""
    rows, columns = grid
    if layout == "mosaic":
        return image.unflatten(2, (columns, -1)).unflatten(1, (rows, -1)).permute(0, 1, 3, 2, 4).flatten(1, 2)
    return image.unflatten(2, (-1, columns)).unflatten(1, (-1, rows)).permute(0, 2, 4, 1, 3).flatten(1, 2)


class PlainNetwork(GridNetwork):
    """`network` takes the luma of 2×2 views, packed in `layout`, and gives that of `views` in the same layout.

    `output` is the index or key of those views, where it returns several things. The inputs stand `margin` views
    in from their edge.
    """

    grid: Grid

    def __init__(
        self,
        network: nn.Module,
        layout: str,
        views: GridLike = (7, 7),
        *,
        margin: int = 0,
        output: int | str | None = None,
        tile: int = 256,
        halo: int = 32,
        multiple: int = 16,
    ) -> None:
        super().__init__(Task.of(views, margin))
        self.network, self.layout, self.output = network, layout, output
        self.tile, self.halo, self.multiple = tile, halo, multiple
        self.provenance.training["imported_from"] = "Python"  # whoever passes a module has loaded its weights
        if layout not in LAYOUTS:
            raise UsageError(f"there is no tensor layout '{layout}'. Choose {', '.join(LAYOUTS)}.")
        if not all(isinstance(side, int) for side in (tile, halo, multiple)) or min(tile, halo + 1, multiple) < 1:
            raise UsageError("tile, halo and multiple are numbers of pixels. Only halo may be 0.")

    # The keys are the network's own, so its author's code loads what lfsr trained, and the reverse.
    def state_dict(self, *arguments: Any, **keywords: Any) -> Any:
        return self.network.state_dict(*arguments, **keywords)

    def load_state_dict(self, *arguments: Any, **keywords: Any) -> Any:
        return self.network.load_state_dict(*arguments, **keywords)

    def forward(self, corners: Tensor, views: Tensor) -> Tensor:
        return self._all_views(corners, self.layout)[:, views]

    @torch.no_grad()
    def check_layout(self, device: torch.device) -> None:
        """A mosaic has a MacPI's shape, so only trained weights tell them apart: equal views must come out equal."""
        if self.layout == "stack":
            return
        self.to(device).eval()  # where it will run: research code often makes tensors with .cuda()
        wave = torch.linspace(0, 2 * torch.pi, round_up(PROBE_SIDE, self.multiple), device=device)
        picture = 0.5 + 0.2 * (wave.sin()[:, None] + wave.cos())
        other = "macpi" if self.layout == "mosaic" else "mosaic"
        named, otherwise = (
            (self._all_views(picture.repeat(1, 4, 1, 1), layout) - picture).abs().mean()
            for layout in (self.layout, other)
        )
        if named > CLEARLY_CLOSER * otherwise + 1 / 255:
            raise LfsrError(
                f"{class_name(self)} garbles a test picture as a {self.layout}, and rebuilds it as a {other}. "
                f"Give layout={other}: a mosaic tiles whole views, and a MacPI interleaves their pixels."
            )

    def _all_views(self, corners: Tensor, layout: str) -> Tensor:
        """Corners (B, 4, H, W) -> every view (B, rows·columns, H, W)."""
        (batch, _, height, width), (rows, columns) = corners.shape, self.grid
        # A copy, since research code may call `view` on its input or change it in place.
        given = packed(corners.unflatten(1, CORNERS), layout).clone(memory_format=torch.contiguous_format)
        try:
            made = self._chosen(self.network(given))
        except RuntimeError as error:  # a researcher wants the traceback of their own code
            error.add_note(f"lfsr gave {class_name(self)} a {layout} of shape {tuple(given.shape)}.")
            raise
        wanted = (rows * columns, height, width) if layout == "stack" else (1, rows * height, columns * width)
        if made.shape[-2:] == wanted[1:]:
            planes = made.reshape(batch, -1, *wanted[1:])
            if planes.shape[1] == wanted[0]:
                return planes if layout == "stack" else unpacked(planes[:, 0], layout, self.grid)
            if layout == "stack" and planes.shape[1] == len(self.task.new):
                numbers = self.task.inputs + self.task.new
                return torch.cat([corners, planes], 1)[:, torch.tensor(numbers).argsort()]
        raise LfsrError(
            f"{class_name(self)} turned {tuple(given.shape)} into {tuple(made.shape)}, but a {layout} of "
            f"{as_text(self.grid)} views is {(batch, *wanted)}. Correct its layout= or views=."
        )

    def _chosen(self, returned: Any) -> Tensor:
        try:
            made = returned if self.output is None else returned[self.output]
        except (IndexError, KeyError, TypeError):
            made = None
        if not isinstance(made, Tensor) or (self.output is not None and isinstance(returned, Tensor)):
            raise LfsrError(
                f"{class_name(self)} returns a {type(returned).__name__}. Give output= the index or key of its "
                "finished views if, and only if, it returns several things."
            )
        return made


def class_name(model: Model) -> str:
    """What its author called it."""
    return type(model.network if isinstance(model, PlainNetwork) else model).__name__


def precision_for(model: Model, precision: str) -> str:
    """A plain network was not written to keep its sums and its sampling in float32, so unasked it runs all in that."""
    return "float32" if precision == "auto" and isinstance(model, PlainNetwork) else precision
