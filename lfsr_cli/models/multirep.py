"""The geometry-aware multi-representation network (Mian et al., 2025). docs/multirep.md lists our choices."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsr_cli.cameras import UNIT_SQUARE
from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import GridLike
from lfsr_cli.models.grid_network import GridNetwork, in_chunks
from lfsr_cli.models.interface import Rendering, corner_weights
from lfsr_cli.models.task import Task
from lfsr_cli.ops.tiling import Window
from lfsr_cli.ops.warp import along, sample, sampling_grid

KERNELS = (3, 5, 7, 9)
SLOPE = 0.1
SURROUND = 9  # the side of the square over which brightness and contrast are measured
CONTRAST_FLOOR = 0.01  # keeps noise in flat regions from being amplified
DETAIL_GAIN = 16.0  # differences between views are about 1/16; convolutions learn best near 1
DISPARITY_GAIN = 4.0


def local_mean(images: Tensor) -> Tensor:
    """Images (B, 4, H, W) -> their mean over the views and each pixel's surround (B, 1, H, W)."""
    return F.avg_pool2d(images.mean(1, keepdim=True), SURROUND, 1, SURROUND // 2, count_include_pad=False)


def silent(layer: nn.Conv2d) -> nn.Conv2d:
    """The layer, zeroed, so that an untrained network blends its corners and adds nothing."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class MultiScaleBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.scales = nn.ModuleList(nn.Conv2d(width, width // len(KERNELS), k, padding=k // 2) for k in KERNELS)
        self.fuse = nn.Conv2d(width // len(KERNELS) * len(KERNELS), width, 1)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.fuse(F.leaky_relu_(torch.cat([scale(features) for scale in self.scales], 1), SLOPE))


class SubApertureBranch(nn.Module):
    def __init__(self, width: int, views: int) -> None:
        super().__init__()
        stem = nn.Conv2d(4, width, 3, padding=1), nn.LeakyReLU(SLOPE, inplace=True)
        self.features = nn.Sequential(*stem, MultiScaleBlock(width), MultiScaleBlock(width))
        self.disparity = silent(nn.Conv2d(width, views + 1, 3, padding=1))

    def forward(self, detail: Tensor) -> Tensor:
        """Corners less their brightness (B, 4, H, W) -> each view's disparity (B, views, H, W)."""
        normalised = detail / (local_mean(detail.abs()) + CONTRAST_FLOOR)
        maps = self.disparity(self.features(normalised)).float()
        return (maps[:, :-1] + maps[:, -1:]) * DISPARITY_GAIN  # the last map is common to all views


class MicroImageBranch(nn.Module):
    """A 3D U-Net on the volume whose depth is each pixel's micro-image: its four samples."""

    def __init__(self, width: int, views: int) -> None:
        super().__init__()
        steps = (width, 2 * width), (2 * width, 3 * width)
        self.stem = nn.Conv3d(1, width, 3, padding=1)
        self.down = nn.ModuleList(nn.Conv3d(fine, coarse, 3, stride=2, padding=1) for fine, coarse in steps)
        self.up = nn.ModuleList(nn.ConvTranspose3d(coarse, fine, 2, stride=2) for fine, coarse in reversed(steps))
        self.views = silent(nn.Conv2d(4 * width, views, 1))

    def forward(self, detail: Tensor) -> Tensor:
        """Corners less their brightness (B, 4, H, W) -> a correction to each view (B, views, H, W)."""
        x = F.leaky_relu_(self.stem(detail[:, None] * DETAIL_GAIN), SLOPE)
        skips = []
        for down in self.down:
            skips.append(x)
            x = F.leaky_relu_(down(x), SLOPE)
        for up in self.up:
            x = F.leaky_relu_(up(x), SLOPE) + skips.pop()
        return self.views(torch.cat(x.unbind(2), 1)).float() / DETAIL_GAIN


class Refinement(nn.Sequential):
    """Fuses the branches view by view, with weights that all views share."""

    def __init__(self, width: int) -> None:
        super().__init__(
            nn.Conv2d(4 + 1 + 2, width, 3, padding=1),
            nn.LeakyReLU(SLOPE, inplace=True),
            nn.Conv2d(width, width, 3, padding=1),
            nn.LeakyReLU(SLOPE, inplace=True),
            silent(nn.Conv2d(width, 1, 1)),
        )

    def correct(self, disagreement: Tensor, correction: Tensor, targets: Tensor) -> Tensor:
        """Warped corners less their blend (T, B, 4, H, W), the other branch (T, B, H, W), targets (T, 2)."""
        places = (2 * targets - 1)[:, None, :, None, None].expand_as(disagreement[:, :, :2])
        branches = torch.cat([disagreement * DETAIL_GAIN, correction[:, :, None] * DETAIL_GAIN, places], 2)
        return self(branches.flatten(0, 1)).float().view_as(correction) / DETAIL_GAIN


class Multirep(GridNetwork):
    """The defaults are the paper's network; its ablations switch off one part each."""

    multiple = 4
    halo = 24  # the whole receptive field

    def __init__(
        self,
        width: int = 64,
        sub_aperture: bool = True,
        micro_image: bool = True,
        refinement: bool = True,
        views: GridLike = 7,
        margin: int = 0,
    ) -> None:
        task = Task.of(views, margin)
        super().__init__(task, width=width, sub_aperture=sub_aperture, micro_image=micro_image, refinement=refinement)
        if width < len(KERNELS):
            raise LfsrError(f"multirep cannot be {width} channels wide. Give it at least {len(KERNELS)}.")
        self.has_geometry = sub_aperture
        self.sub_aperture = SubApertureBranch(width, task.views) if sub_aperture else None
        self.micro_image = MicroImageBranch(width, task.views) if micro_image else None
        self.refinement = Refinement(width) if refinement else None
        self.positions = nn.Buffer(task.positions(), persistent=False)
        self.cameras = nn.Buffer(torch.tensor(UNIT_SQUARE), persistent=False)

    def forward(self, corners: Tensor, views: Tensor) -> Tensor:
        return self._synthesise(corners, views, Window(0, 0, *corners.shape[2:]))[0].transpose(0, 1)

    def render(self, state: Tensor, targets: Tensor, window: Window) -> Rendering:
        luma, disparity = self._synthesise(state[None], self.task.numbers(targets), window)
        if not self.has_geometry:
            return Rendering(luma[:, 0])
        grids = self._grids(disparity, targets, window, state)[:, 0]
        weights = corner_weights(targets.clamp(0, 1))[..., None, None].expand(grids.shape[:4])
        return Rendering(luma[:, 0], along(grids, weights))

    def _grids(self, disparity: Tensor, targets: Tensor, window: Window, corners: Tensor) -> Tensor:
        """Disparity (T, B, h, w) at targets (T, 2) -> where their pixels lie in the corners (T, B, 4, h, w, 2)."""
        flow_y, flow_x = (
            disparity[:, :, None] * (targets[:, None] - self.cameras)[:, None, :, axis, None, None] for axis in (0, 1)
        )
        return sampling_grid(flow_y, flow_x, window, (corners.shape[-2], corners.shape[-1]))

    def _synthesise(self, corners: Tensor, views: Tensor, window: Window) -> tuple[Tensor, Tensor]:
        """Corners (B, 4, H, W) -> the views' luma and disparity in the window, each (T, B, h, w)."""
        visible = window.crop(corners)
        detail = visible - local_mean(visible)
        nothing = visible.new_zeros(()).expand(len(views), len(corners), window.height, window.width)

        def of_views(maps: Tensor) -> Tensor:
            return maps.transpose(0, 1).index_select(0, views)

        disparity = of_views(self.sub_aperture(detail)) if self.sub_aperture else nothing
        correction = of_views(self.micro_image(detail)) if self.micro_image else nothing

        def fuse(targets: Tensor, disparity: Tensor, correction: Tensor) -> Tensor:
            grids = self._grids(disparity, targets, window, corners)
            images = corners.flatten(0, 1)[:, None]
            stacked_targets = grids.movedim(0, 2).flatten(0, 1).flatten(1, 2)  # one below the other, for one launch
            warped = sample(images, stacked_targets).view(len(corners), 4, len(targets), *window[2:]).movedim(2, 0)
            blend = (warped * corner_weights(targets.clamp(0, 1))[:, None, :, None, None]).sum(2)
            if self.refinement is None:
                return blend + correction
            return blend + correction + self.refinement.correct(warped - blend[:, :, None], correction, targets)

        return in_chunks(fuse, visible[:, 0].numel(), self.positions[views], disparity, correction), disparity
