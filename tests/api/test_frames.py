"""One rig for many frames, and tensors in and out."""

import pickle

import numpy as np
import pytest
import torch
from core.flat import wall
from rig.captures import capture, turned

import lfsr_cli as lfsr


def shot_by_hand(**scene):
    """Right to left, and the second camera is turned and darker."""
    left, right = capture((1, 2), **scene)[0]
    return np.stack([right, turned(left, pan=1.5, roll=2, gain=0.85)])


@pytest.fixture(scope="module")
def rig():
    return lfsr.calibrate(shot_by_hand())


def test_a_rig_gives_its_own_frame_what_calibrating_it_anew_does(rig):
    assert rig.resampled and rig.orientation.name == "mirror-columns"
    anew, reused = (
        lfsr.upscale(shot_by_hand(), (1, 3), model="flow", rig=own) for own in (None, pickle.loads(pickle.dumps(rig)))
    )
    assert np.array_equal(anew.array(), reused.array())


def test_other_frames_keep_the_crop_and_the_sign_of_depth(rig):
    flat = shot_by_hand(disparities=(6,), seed=1)  # which has no occlusion to tell near from far
    near, far = (lfsr.depth(frame, model="flow", rig=rig) for frame in (flat, shot_by_hand(disparities=(-4,), seed=2)))
    assert near.shape == far.shape == rig.field.size
    assert np.median(near) - np.median(far) == pytest.approx(10 / 6, abs=0.15)
    assert lfsr.upscale(0 * flat, (1, 3), model="blend", rig=rig).size == rig.field.size
    assert max(lfsr.upscale(flat, (1, 3), model="blend", rig=rig, max_size=50).size) == 50


def test_unordered_and_scaled_frames_are_placed_as_the_first_was():
    frames = [capture(seed=seed).reshape(4, 120, 168, 3)[[2, 0, 1, 3]] for seed in (0, 1)]
    rig = lfsr.calibrate(frames[0], max_size=84)
    made = lfsr.upscale(frames[1], 2, model="blend", rig=rig).array()
    assert np.array_equal(made, lfsr.upscale(capture(seed=1), 2, model="blend", max_size=84).array())


def test_a_frame_of_another_video_is_refused(rig):
    for frame in (shot_by_hand()[:, 1:], shot_by_hand()[..., :1], capture()):
        with pytest.raises(lfsr.LfsrError, match="Calibrate on a frame of the same video"):
            lfsr.upscale(frame, model="blend", rig=rig)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float64, torch.bfloat16])
@pytest.mark.parametrize(
    "arranged", [lambda views: views, lambda views: views.movedim(-1, -3), lambda views: views[..., 0]]
)
def test_a_tensor_comes_back_as_it_went_in(arranged, dtype):
    views = torch.from_numpy(wall((2, 2), (17, 23), dtype=np.uint8 if dtype == torch.uint8 else np.float32)).to(dtype)
    given = arranged(views).requires_grad_(dtype.is_floating_point)
    made = lfsr.upscale(given, (3, 5), model="blend")
    assert (made.shape, made.dtype) == ((3, 5, *given.shape[2:]), dtype)
    assert torch.equal(made[::2, ::4], given)
    assert torch.allclose(made[1, 2].float(), given.float().mean((0, 1)), atol=1 if dtype == torch.uint8 else 0.01)


def test_a_stack_of_tensors_is_views_and_gives_pictures():
    pair = torch.from_numpy(wall((1, 2), (24, 32))[0]).movedim(-1, 1)
    assert lfsr.upscale(pair, model="blend").shape == (1, 7, 3, 24, 32)
    assert lfsr.upscale(pair, (3, 3), grid=(2, 3), model="blend").shape == (3, 3, 24, 32)
    assert lfsr.refocus(pair, disparity=0, model="blend").shape == (3, 24, 32)
    assert lfsr.depth(pair, model="flow").dtype == torch.float32
    with pytest.raises(lfsr.LfsrError, match="Give grid="):
        lfsr.upscale(torch.zeros(3, 3, 24, 32))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_tensor_comes_back_on_its_gpu():
    views = torch.from_numpy(wall((2, 2), (17, 23))).cuda()
    assert lfsr.upscale(views, 3, model="blend").device == views.device
