"""Sweep's geometry and symmetries, which need no weights."""

from itertools import product

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from lfsr_cli.cameras import Cameras
from lfsr_cli.models.registry import build_model
from lfsr_cli.models.sweep.aim import Aim
from lfsr_cli.models.sweep.geometry import HOLE, consensus, filled, rival, splatted
from lfsr_cli.models.sweep.matched import Matched
from lfsr_cli.models.sweep.peaks import peak, peaks
from lfsr_cli.models.sweep.planes import LAST, choose_planes, smallest_shift
from lfsr_cli.models.sweep.refiner import Guesses, Refiner, case_of
from lfsr_cli.models.sweep.search import checked_estimate, match_corner
from lfsr_cli.models.sweep.symmetry import Symmetry
from lfsr_cli.models.sweep.tiling import cut
from lfsr_cli.ops.filters import local_max, local_mean, local_min
from lfsr_cli.ops.tiling import Window
from lfsr_cli.ops.warp import parallax_grid, sample, sampling_grid, shifted
from lfsr_cli.scenes import generate_light_field

SYMMETRIES = [Symmetry(*turn) for turn in product(range(4), (False, True))]


def column(*values):
    return torch.tensor(values).view(1, -1, 1, 1)


def test_the_filters_equal_torchs_pooling():
    images = torch.rand(2, 3, 17, 23, generator=torch.Generator().manual_seed(0))
    padded = F.pad(images, (1, 1, 1, 1), mode="replicate")
    assert torch.equal(local_max(images), F.max_pool2d(padded, 3, 1))
    assert torch.equal(local_min(images), -F.max_pool2d(-padded, 3, 1))
    assert torch.allclose(local_mean(images), F.avg_pool2d(padded, 3, 1))


def logits_of(*beliefs):
    return column(*beliefs)[0].add(1e-9).log()


def test_a_peak_lies_between_the_planes_that_share_its_belief():
    indices, belief, _ = peaks(logits_of(0.1, 0.0, 0.2, 0.6, 0.0, 0.1), torch.zeros(()))
    assert (indices[0].item(), belief.item()) == pytest.approx((2.75, 0.8), abs=1e-4)


def test_a_peak_on_the_last_plane_is_not_counted_twice():
    indices, belief, _ = peaks(logits_of(0.2, 0.2, 0.6), torch.zeros(()))
    assert (indices[0].item(), belief.item()) == pytest.approx((1.75, 0.8), abs=1e-4)


def test_a_peak_that_the_bias_overrules_is_the_first_runner_up():
    logits = logits_of(0.5, 0, 0, 0.3, 0, 0, 0.1, 0.1)
    indices, _, leads = peaks(logits, column(0, 0, 0, 1.0, 0, 0, 0, 0)[0])
    assert indices.flatten().tolist() == pytest.approx([3, 0, 6.5], abs=1e-4)
    assert leads.exp().flatten().tolist() == pytest.approx([5 / 3, 1 / 3])


@pytest.mark.parametrize("planes", [1, 2, 7, 96])
def test_a_peak_lies_beside_the_argmax(planes):
    logits = 60 * torch.randn(2, planes, 5, 7, generator=torch.Generator().manual_seed(0))
    assert (peak(logits) - logits.argmax(1)).abs().max() < 0.6


def random_guesses(size):
    torch.manual_seed(0)
    return torch.rand(4, *size), Guesses(
        5 * torch.rand(4, *size), torch.rand(4, *size), torch.randn(4, 4, *size).half()
    )


@torch.inference_mode()
def test_an_untrained_refiner_keeps_the_matchers_choice():
    corners, guesses = random_guesses((18, 22))
    before = guesses.disparity.clone()
    assert torch.equal(Refiner().refine(corners, guesses, Cameras.square())[0], before)


@pytest.mark.parametrize("corner", range(4))
def test_a_corners_case_is_the_top_left_ones_of_the_mirrored_cell(corner):
    (corners, guesses), turn, window = random_guesses((18, 22)), Symmetry(corner), Window(2, 4, 10, 12)
    cameras = Cameras(Cameras.square().positions + 0.1 * torch.rand(4, 2), torch.rand(4, 2))
    luma, *maps = (turn.images(part[turn.order]) for part in (corners, *guesses))
    mirrored = case_of(luma, Guesses(*maps), turn.cameras(cameras), 0, turn.window(window, (18, 22)))
    torch.testing.assert_close(case_of(corners, guesses, cameras, corner, window), mirrored, atol=2e-3, rtol=0)


def test_the_vote_follows_the_majority_and_the_rival_is_the_dissenter():
    votes = column(2.0, 2.2, 9.0, HOLE)
    main = consensus(votes, torch.full((1, 4), 0.25))
    assert (main.item(), rival(votes, main).item()) == pytest.approx((2.1, 9.0))


def test_a_hole_takes_the_background_and_a_vast_one_the_fallback():
    row = torch.tensor([[5.0, HOLE, -3.0, *[HOLE] * 20]])
    whole = filled(row, torch.tensor(0.5))[0]
    assert whole[:10].tolist() == [5, *[-3] * 9]
    assert whole[-1] == 0.5


def test_an_estimate_that_the_other_corners_see_through_is_dropped():
    disparity = torch.zeros(4, 17, 23)
    disparity[1, 8, 9] = 4
    estimate = checked_estimate(disparity, torch.ones(4, 17, 23), Cameras.square())
    assert (estimate.confirmed == HOLE).nonzero().tolist() == (estimate.trust == 0).nonzero().tolist() == [[1, 8, 9]]
    assert not estimate.disparity.any()


def test_splatting_true_disparity_gives_the_targets_own():
    _, truth = generate_light_field((3, 5), (56, 72), shift=8, seed=1, colour=False)
    corners = torch.from_numpy(truth[::2, ::4]).flatten(0, 1)
    aim = Aim.at(torch.tensor([[0.5, 0.25]]), Cameras.square())
    found = consensus(splatted(corners, aim, Window(0, 0, 56, 72), 4), aim.shares)[0, 0]
    right = np.abs(found.numpy() - truth[1, 1]) < 0.3
    assert (~right).mean() < (np.abs(truth[0, 0] - truth[1, 1]) > 0.3).mean() / 2


def test_splatting_addresses_every_pixel_of_a_view_past_16_megapixels():
    width = 2**22 + 1
    disparity = (torch.arange(4 * width) % 7 / 100).view(1, 4, width)
    aim = Aim(torch.ones(1, 1), torch.zeros(1, 1, 2), torch.zeros(1, 1, 2))
    assert torch.equal(splatted(disparity, aim, Window(0, 0, 4, width), 0)[0], disparity)


def test_planes_skip_a_wide_gap_and_ignore_doubtful_estimates():
    disparity, trust = torch.tensor([-20.0] * 40 + [15.2] * 40 + [70.0] * 20), torch.tensor([1.0] * 80 + [0.1] * 20)
    assert choose_planes(disparity, trust, 20, LAST)[0].tolist() == [-21, -20, -19, 14, 15, 16]
    planes, lost = choose_planes(disparity, 0 * trust, 20, LAST)
    assert (planes.tolist(), lost) == (list(range(-7, 8)), True)


@pytest.mark.parametrize("seed", range(10))
def test_tiles_cover_a_window_once(seed):
    window = Window(*(2 * np.random.default_rng(seed).integers(1, 400, 4)).tolist())
    covered = torch.zeros(1600, 1600)
    for _, tile in cut(window, 128, covered.shape):
        tile.crop(covered).add_(1)
    assert covered.sum() == window.height * window.width
    assert window.crop(covered).eq(1).all()


@pytest.mark.parametrize("turn", SYMMETRIES)
def test_warping_a_turned_cell_equals_turning_the_warp(turn):
    torch.manual_seed(0)
    corners, disparity, targets = torch.rand(4, 17, 23), 3 * torch.rand(5, 9), torch.rand(1, 2)
    cameras = Cameras(Cameras.square().positions + 0.1 * torch.rand(4, 2), torch.rand(4, 2))

    def warped(corners, disparity, targets, cameras, window):
        aim = Aim.at(targets, cameras)
        grids = parallax_grid(disparity, aim.steps[0], aim.offsets[0], window, corners.shape[1:])
        return sample(corners[:, None], grids)[:, 0]

    window = Window(3, 6, 5, 9)
    cell = turn.images(corners[turn.order]), turn.images(disparity), turn.targets(targets), turn.cameras(cameras)
    turned = warped(*cell, turn.window(window, (17, 23)))
    assert torch.allclose(
        turn.restored(turned), warped(corners, disparity, targets, cameras, window)[turn.order], atol=1e-4
    )


@pytest.mark.parametrize("seed", range(5))
def test_whole_images_shift_as_they_would_be_sampled(seed):
    torch.manual_seed(seed)
    image, shifts, window = torch.rand(17, 23), 12 * torch.randn(6, 2), Window(3, 9, 11, 14)
    shifts[0] = shifts[0].round()
    grids = sampling_grid(*shifts.T[..., None, None], window, image.shape)
    expected = sample(image.expand(6, 1, -1, -1), grids, "bilinear")[:, 0]
    torch.testing.assert_close(shifted(image, shifts, window), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize(("quality", "scale"), [("fast", 2), ("balanced", 1), ("best", 1)])
@torch.inference_mode()
def test_every_stage_stays_on_its_inputs_device(quality, scale):
    model, cameras = build_model("sweep", quality=quality).to("meta"), Cameras.square("meta")
    corners, window = torch.empty(4, 32, 32, device="meta"), Window(0, 0, 32 // scale, 32 // scale)
    planes = torch.empty(5, device="meta")
    found = match_corner(model.matcher, corners, cameras, 3, planes, window, smallest_shift(planes))
    guesses = Guesses(*(torch.stack([part] * 4) for part in found))
    estimate = checked_estimate(*model.refiner.refine(window.crop(corners), guesses, cameras), cameras)
    cell = Matched(corners, planes[:4], estimate.disparity, estimate.confirmed, cameras, 2.0)
    state = [cell] * (1 + len(model.quality.opinions))
    rendering = model.render(state, torch.empty(3, 2, device="meta"), Window(0, 0, 32, 32))
    for planes in rendering.luma, rendering.follow(corners[:, None], "bilinear"):
        assert planes.is_meta and planes.shape[-2:] == (32, 32)
