"""Sweep's geometry, which needs no weights."""

import numpy as np
import pytest
import torch

from lfsr_cli.cameras import Cameras
from lfsr_cli.models.registry import build_model
from lfsr_cli.models.sweep2 import QUALITIES
from lfsr_cli.models.sweep2.consistency import confirmed, filled_along_rows
from lfsr_cli.models.sweep2.cost_volume import Scale
from lfsr_cli.models.sweep2.exposure import matched_gains
from lfsr_cli.models.sweep2.forward_warp import Viewpoints, depth_buffer, surfaces
from lfsr_cli.models.sweep2.hypotheses import cheapest_keys, peaks, spread, unpacked
from lfsr_cli.models.sweep2.maps import HOLE
from lfsr_cli.models.sweep2.polish import polished
from lfsr_cli.models.sweep2.projection import Part, Projection, mirrored
from lfsr_cli.ops.sampling import sample_with_opencv, sample_with_torch
from lfsr_cli.ops.tiling import Window
from lfsr_cli.scenes import generate_light_field

SIZE = 40, 56
WHOLE = Part(slice(None), Window(0, 0, *SIZE))
INNER = Window(12, 12, 16, 32)


def cell(offsets=0.0):
    square = Cameras.square()
    return square._replace(offsets=square.offsets + offsets).map(lambda values: values[:, None])


def flat_scene(disparity, cameras):
    """The mirrored views (V, 1, H, W) of a smooth random wall."""
    waves = torch.from_numpy(np.random.default_rng(0).normal(0, 0.3, (3, 30, 1, 1, 1, 1))).float()
    down, across = (disparity * cameras.positions - cameras.offsets).movedim(2, 0)[..., None, None]
    y, x = torch.arange(SIZE[0])[:, None] + down, torch.arange(SIZE[1]) + across
    return mirrored(0.5 + 0.03 * (waves[0] * y + waves[1] * x + 20 * waves[2]).sin().sum(0))


@pytest.mark.parametrize("mode", ["nearest", "bilinear", "bicubic"])
@pytest.mark.parametrize(("channels", "planar"), [(1, True), (4, True), (4, False)])
def test_opencv_and_torch_sample_alike_inside_and_outside(mode, channels, planar):
    torch.manual_seed(0)
    images = torch.rand(3, 2, 17, 23, channels).unbind()
    # OpenCV 4 rounds a place to a 32nd of a pixel.
    y, x = (torch.randint(-48, 16 * side + 48, (3, 2, 5, 7, 9)) / 16 + 1 / 32 for side in (17, 23))
    by_opencv, by_torch = (sample(images, y, x, mode, planar) for sample in (sample_with_opencv, sample_with_torch))
    torch.testing.assert_close(by_opencv, by_torch, atol=1e-4, rtol=0)


def test_more_rows_than_opencv_counts_are_sampled():
    y = torch.arange(40_000.0).view(1, 1, -1, 1) % 7
    seen = sample_with_opencv([torch.arange(7.0).view(1, 7, 1, 1).repeat(1, 1, 1, 4)], y, 0 * y, "bilinear", True)
    assert torch.equal(seen, y.expand_as(seen))


@pytest.mark.parametrize("views", [2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_the_true_plane_alone_has_no_differences(views, seed):
    torch.manual_seed(seed)
    cameras, truth = cell(torch.randint(-2, 3, (4, 2))).at(slice(views)), seed * 4 - 3.0
    unknown = torch.zeros(views, 1, 20, 28)
    light, chroma = flat_scene(truth, cameras), torch.zeros(views, 1, 2, 20, 28)
    scale = Scale.of(light, chroma, unknown, unknown, Projection.of(cameras, SIZE))
    planes = (truth + torch.tensor([0.0, 1])).view(2, 1, 1).expand(views, 1, 2, 8, 16)
    differences = scale.cost_volume(Part(slice(None), INNER), planes, 0 * planes).differences.abs()
    assert differences[0::2].max() < 1e-5 < 0.01 < differences[1::2].mean()


def test_slots_cover_both_surfaces_of_an_edge_however_far_apart():
    coarser = torch.ones(1, 2, 1, 1, 8, 8)
    coarser[:, 0, ..., :4], coarser[:, 0, ..., 4:] = -20, 102.5
    planes, _ = unpacked(spread(cheapest_keys(coarser, 10)))
    assert torch.equal(planes[0, 0, :, 0, 0] % 10, torch.arange(10.0))
    assert {-41, -40, -39, 204, 205, 206} <= set(planes[0, 0, :, 3, 3].tolist())


def test_peaks_lie_between_the_planes_that_share_their_probability():
    planes, shares = torch.tensor([[7.0], [8], [9], [30], [31]]), torch.tensor([[0.0], [0.45], [0.15], [0.2], [0.2]])
    torch.testing.assert_close(peaks(planes, shares.log(), 2)[..., 0], torch.tensor([[8.25, 30.5], [0.6, 0.4]]))


def test_polish_finds_a_fraction_of_a_pixel():
    rough = torch.full((4, 1, *SIZE), 3.0)
    found = polished(flat_scene(3.3, cell()), rough, Projection.of(cell(), SIZE), 3, WHOLE)
    assert (INNER.crop(found) - 3.3).abs().mean() < 0.03


def test_gains_undo_an_uneven_exposure():
    exposures, disparity = torch.tensor([[1.0], [1.08], [0.95], [1]]), torch.full((4, 1, *SIZE), 5.0)
    light = flat_scene(5, cell()) * exposures[..., None, None]
    result = exposures * matched_gains(light, disparity, disparity / 5, Projection.of(cell(), SIZE))
    assert result.max() / result.min() < 1.002


def test_an_estimate_that_the_other_corners_see_through_is_dropped():
    disparity = torch.zeros(4, 1, *SIZE)
    disparity[2, 0, 20, 30] = 6
    assert (confirmed(disparity, Projection.of(cell(), SIZE)) == HOLE).nonzero().tolist() == [[2, 0, 20, 30]]


def test_what_one_view_of_a_pair_cannot_see_takes_the_background():
    truth = torch.full((2, 1, *SIZE), 2.0)
    truth[0, ..., 30:40] = truth[1, ..., 20:30] = 10
    guess = truth.clone()
    guess[0, ..., 22:30] = 7  # hidden from the right
    found = filled_along_rows(mirrored(guess), Projection.of(cell().at(slice(2)), SIZE))
    assert torch.equal(mirrored(found), truth)


def test_moving_true_disparity_gives_the_targets_own():
    disparity = torch.from_numpy(generate_light_field((3, 3), (64, 96), shift=10, colour=False)[1])
    viewpoints = Viewpoints.at(torch.tensor([[[0.5, 0.5], [0, 0.5]]]), cell())
    buffer = depth_buffer(disparity[::2, ::2].flatten(0, 1)[:, None], viewpoints, Window(8, 16, 48, 64), reach=6)
    assert ((buffer[0] - disparity[[1, 0], 1, 8:56, 16:80]).abs() < 0.5).float().mean() > 0.9


def test_the_depth_buffer_addresses_every_pixel_past_16_megapixels():
    disparity = torch.linspace(0, 1, 4200).expand(1, 1, 4200, -1)
    buffer = depth_buffer(disparity, Viewpoints.at(torch.zeros(1, 1, 2), cell()), Window(0, 0, 4200, 4200), 0)
    assert torch.equal(buffer, disparity)


def test_a_hole_is_background_with_the_foreground_second_and_a_vast_one_the_backdrop():
    buffer = torch.full((1, 1, 8, 128), HOLE)
    buffer[..., :8], buffer[..., 16:24] = 9, 1
    first, second = surfaces(buffer, torch.full((1, 1, 2, 32), -5.0), 2)[:, 0, 0, 4]
    assert (first[12], second[12], first[100], second[100]) == (1, 9, -5, -5)


@pytest.mark.parametrize(("quality", "views"), [("balanced", 4), ("fast", 2)])
@torch.inference_mode()
def test_matching_and_rendering_never_read_from_their_device(quality, views):
    model, cameras = build_model("sweep2").to("meta"), cell().map(lambda values: values.to("meta"))
    effort, renderer = QUALITIES[quality]
    cells = model.match(torch.empty(views, 1, 3, *SIZE, device="meta"), cameras, effort)
    viewpoints = Viewpoints.at(torch.empty(1, 5, 2, device="meta"), cameras)
    planes, _ = cells.render(model.renderer(renderer), viewpoints, WHOLE.window)
    assert planes.is_meta and planes.shape == (3, 1, 5, *SIZE)
