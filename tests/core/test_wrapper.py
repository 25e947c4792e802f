"""Colour, tiles and cells, around models whose results are known."""

import weakref
from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from core.flat import square_rig, wall
from hypothesis import given, settings
from hypothesis import strategies as st

from lfsr_cli.cameras import Cameras
from lfsr_cli.errors import LfsrError
from lfsr_cli.metrics import luma, psnr
from lfsr_cli.models.blend import Blend
from lfsr_cli.models.flow import Flow
from lfsr_cli.models.interface import Rendering
from lfsr_cli.ops.tiling import Window, cut_tiles
from lfsr_cli.pipeline.grids import viewpoints_of
from lfsr_cli.synthesis import Engine, disparity_map, render_views
from lfsr_cli.synthesis.colour import bicubic_across_views, store_pixels, to_planes


def fill(views, grid, engine):
    made = sorted(render_views(square_rig(views), viewpoints_of(grid), engine), key=lambda pair: pair[0])
    assert [index for index, _ in made] == list(range(grid[0] * grid[1]))
    return np.array([pixels for _, pixels in made]).reshape(*grid, *views.shape[2:])


def on_cpu(model, **settings):
    return Engine.load(model, device="cpu", **settings)


class Blur(Blend):
    """Needs 3 px of context, and windows on a grid of 8."""

    multiple, halo, batch = 8, 3, 4

    def render(self, state, targets, window):
        assert not any(number % 8 for number in (*window, *state.shape[1:]))
        return Rendering(F.avg_pool2d(super().render(state, targets, window).luma, 7, 1, 3))


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_every_colour_survives_the_round_trip(dtype, channels):
    white = np.iinfo(dtype).max
    pixels = np.random.default_rng(0).integers(0, white, (61, 67, channels), dtype, endpoint=True)
    pixels[0, :2] = [[0], [white]]
    planes, out = to_planes(torch.from_numpy(pixels))[None], np.empty_like(pixels[None])
    store_pixels(planes[:, 0], planes[:, 1:] if channels == 3 else None, torch.from_numpy(out))
    assert np.array_equal(out[0], pixels)
    assert np.allclose(planes[0, 0], luma(pixels), atol=1e-6)


def test_overshoot_is_clipped_and_never_wraps():
    out = torch.empty(1, 1, 2, 3, dtype=torch.uint8)
    store_pixels(torch.tensor([[[-0.2, 1.3]]]), torch.zeros(1, 2, 1, 2), out)
    assert out.flatten().tolist() == [0, 0, 0, 255, 255, 255]


def test_bicubic_chroma_is_torchs_bicubic_across_the_views():
    planes = torch.rand(4, 2, 3, 5, generator=torch.Generator().manual_seed(0))
    expected = F.interpolate(planes.view(2, 2, 1, -1).permute(2, 3, 0, 1), (7, 5), mode="bicubic", align_corners=True)
    ours = bicubic_across_views(planes, torch.tensor(viewpoints_of((7, 5)), dtype=torch.float32))
    assert torch.allclose(ours.flatten(1), expected[0].flatten(1).T, atol=1e-6)


def test_warped_chroma_has_no_ghosts():
    truth = wall(size=(48, 64))
    warped, bicubic = (fill(truth[::6, ::6], (3, 3), on_cpu("flow", chroma=way)) for way in ("warped", "bicubic"))
    centre = np.s_[1, 1, 8:-8, 8:-8]
    assert psnr(warped[centre], truth[::3, ::3][centre]) > 45
    assert psnr(bicubic[centre], truth[::3, ::3][centre]) < 30


@settings(derandomize=True, deadline=None)
@given(
    st.tuples(st.integers(1, 200), st.integers(1, 200)),
    st.integers(8, 90),
    st.integers(0, 20),
    st.sampled_from([1, 8, 32]),
)
def test_tiles_keep_each_pixel_once_and_see_their_halo(size, tile, halo, multiple):
    kept = torch.zeros(size)
    for seen, own in cut_tiles(size, tile, halo, multiple):
        own.crop(kept).add_(1)
        assert not any(number % multiple for number in seen)
        for axis, side in enumerate(size):
            end, own_end = seen[axis] + seen[axis + 2], own[axis] + own[axis + 2]
            assert 0 <= seen[axis] <= max(own[axis] - halo, 0)
            assert min(own_end + halo, side) <= end < side + multiple
            assert seen[axis + 2] <= max(tile, multiple) + 2 * (halo + multiple)
    assert (kept == 1).all()


@pytest.mark.parametrize("model", [Blur, Flow])
def test_tiles_leave_no_seams(model):
    corners, engine = wall((2, 2), step=3, dtype=np.float32), on_cpu(model())
    whole = fill(corners, (3, 4), engine)
    assert np.abs(fill(corners, (3, 4), replace(engine, tile=24)) - whole).max() < 1e-4


def test_running_out_of_gpu_memory_retries_with_smaller_tiles_and_then_batches():
    class Hungry(Blur):
        budget = 2 * 144 * 24

        def render(self, state, targets, window):
            if len(targets) * window.height * window.width > self.budget:
                raise torch.OutOfMemoryError
            done.append((len(targets), window.width))
            return super().render(state, targets, window)

    corners, engine, done = wall((2, 2), (17, 380)), on_cpu(Hungry()), []
    assert np.array_equal(fill(corners, (3, 4), engine), fill(corners, (3, 4), on_cpu(Blur())))
    assert max(done) == (2, 128 + 2 * 8)
    assert (engine.tile, engine.batch) == (512, 4), "the next scene starts afresh"
    engine.model.budget = 0
    with pytest.raises(LfsrError, match="--max-size"):
        fill(corners, (3, 4), engine)


def test_a_gpus_memory_decides_its_calls_and_a_lack_of_it_shrinks_batches_first():
    small, large = (on_cpu("blend").sized_for(gigabytes * 2**30) for gigabytes in (4, 80))
    assert (small.batch_for((512, 512)), large.batch_for((512, 512)), large.batch_for((1080, 1920))) == (8, 64, 16)
    assert small.tile < 1920 < large.tile
    assert on_cpu("blend", published_recipe=True).sized_for(80 * 2**30).tile == 64
    engine, tried = small, []
    while engine := engine.with_less_memory((512, 512)):
        tried.append((engine.batch_for((512, 512)), min(engine.tile, 512)))
    assert tried == [(4, 512), (2, 512), (1, 512), (1, 256), (1, 128)]


def test_running_out_of_main_memory_names_the_remedy():
    class Greedy(Blend):
        def prepare(self, corners, cameras):
            return torch.empty(2**60)

    with pytest.raises(LfsrError, match="--max-size"):
        fill(wall((2, 2)), (3, 3), on_cpu(Greedy()))


def test_a_model_that_gives_nan_is_an_error_and_not_a_black_picture():
    class Overflowing(Blend):
        def prepare(self, corners, cameras):
            corners[0, 5, 5] = torch.nan
            return corners

    with pytest.raises(LfsrError, match="NaN"):
        fill(wall((2, 2)), (3, 3), on_cpu(Overflowing(), precision="float16"))


def test_weights_that_overflow_half_precision_run_in_float32():
    class Loud(Blend):
        """Only its last row of views passes float16's 65504, so some are out before it fails."""

        def render(self, state, targets, window):
            gain = 1 + 1e6 * (targets[0, 0] == 1)
            luma = super().render(state, targets, window).luma[:, None] * gain
            return Rendering(F.conv2d(luma, torch.ones(1, 1, 1, 1))[:, 0] / gain)

        def disparity_at(self, state, targets):
            return self.render(state, targets, Window(0, 0, *state.shape[1:])).luma

    notes, corners = [], wall((2, 2))
    half, exact = on_cpu(Loud(), precision="float16", note=notes.append), on_cpu(Loud(), precision="float32")
    assert psnr(fill(corners, (3, 3), half), fill(corners, (3, 3), exact)) > 50
    assert np.array_equal(*(disparity_map(square_rig(corners), (1, 0.5), engine) for engine in (half, exact)))
    assert len(notes) == 2 and "overflows float16" in notes[0]


@pytest.mark.parametrize(("inputs", "views"), [((2, 2), (4, 7)), ((3, 4), (7, 7)), ((1, 3), (1, 9)), ((2, 1), (5, 1))])
def test_any_sparse_grid_fills_a_finer_one(inputs, views):
    def ramp(grid):
        levels = viewpoints_of(grid) @ [20000, 30000] + 5000
        return np.rint(levels.reshape(*grid, 1, 1, 1) + np.arange(23)[:, None] + np.zeros((17, 1, 1))).astype(np.uint16)

    assert np.abs(fill(ramp(inputs), views, on_cpu("blend")).astype(int) - ramp(views)).max() <= 1


def test_cells_average_their_shared_edge_and_are_prepared_once_and_let_go():
    class Mean(Blend):
        """Paints each cell with the mean of its corners."""

        def prepare(self, corners, cameras):
            states.append(weakref.ref(corners))
            held.append(sum(state() is not None for state in states))
            return corners

        def render(self, state, targets, window):
            return Rendering(window.crop(state).mean(0).expand(len(targets), -1, -1))

    states, held = [], []
    levels = np.random.default_rng(0).random((6, 3), np.float32)
    made = fill(np.tile(levels[..., None, None, None], (5, 4, 1)), (11, 5), on_cpu(Mean()))[:, :, 0, 0, 0]
    cells = (levels[:-1, :-1] + levels[1:, :-1] + levels[:-1, 1:] + levels[1:, 1:]) / 4
    assert np.allclose(made[1::2, 1::2], cells, atol=1e-6)
    assert np.allclose(made[2:-1:2, 1::2], (cells[:-1] + cells[1:]) / 2, atol=1e-6)
    assert np.allclose(made[1::2, 2], cells.mean(1), atol=1e-6)
    assert np.array_equal(made[::2, ::2], levels)
    assert len(states) == 10 and max(held) == 3


def test_views_are_made_only_as_they_are_consumed():
    class Counting(Blend):
        calls = 0

        def render(self, state, targets, window):
            self.calls += 1
            return super().render(state, targets, window)

    engine = on_cpu(Counting())
    for consumed, _ in enumerate(render_views(square_rig(wall((2, 2), (5, 4))), viewpoints_of((17, 17)), engine)):
        assert engine.model.calls <= consumed
    assert engine.model.calls == 17 * 17 - 4


def test_the_published_recipe_sees_mirrored_patches_of_128_in_float32():
    class Spy(Blend):
        def prepare(self, corners, cameras):
            assert not torch.is_autocast_enabled("cpu")
            patches.append(corners[0].numpy())
            return corners

    patches, corners = [], wall((2, 2), (70, 150), channels=1, dtype=np.float32)
    made = fill(corners, (7, 7), on_cpu(Spy(), published_recipe=True))
    mirrored = np.pad(np.pad(luma(corners[0, 0]), 32, "symmetric"), (0, 64))  # and then zeros, as its authors have
    expected = [mirrored[top : top + 128, left : left + 128] for top in (0, 64) for left in (0, 64, 128)]
    assert np.allclose(patches, expected, atol=1e-6)
    assert np.allclose(made, fill(corners, (7, 7), on_cpu("blend")), atol=1e-6)


@pytest.mark.parametrize("grid", [(2, 2), (3, 3), (1, 2), (2, 1)])
def test_a_wall_has_the_disparity_that_it_moves_by(grid):
    disparity = disparity_map(square_rig(wall(grid, (40, 52), step=3)), (0.5, 0.5), on_cpu("flow"))
    assert disparity.shape == (40, 52)
    assert np.abs(disparity[8:-8, 8:-8] - 3).max() < 0.2


def test_flow_honours_the_cameras():
    shots = torch.from_numpy(luma(wall((3, 7), (80, 96), channels=1)))
    # A disparity of 4 px, half the baseline downwards, and the last camera aimed 2 px to the left.
    positions = torch.tensor([[0, 0], [0, 1], [0.5, 0], [0.5, 1]])
    offsets = torch.tensor([[0, 0], [0, 0], [0, 0], [0, -2.0]])
    state = Flow().prepare(shots[[0, 0, 2, 2], [0, 4, 0, 6]], Cameras(positions, offsets))
    made = Flow().render(state, torch.tensor([[1, 0.5]]), Window(12, 12, 24, 32)).luma
    assert psnr(made[0].numpy(), shots[2, 3, 12:36, 12:44].numpy()) > 50


@pytest.mark.parametrize("size", [(1, 1), (3, 300), (300, 9), (33, 700)])
def test_flow_takes_views_of_any_shape(size):
    still = np.random.default_rng(0).integers(0, 255, (*size, 3), np.uint8)
    assert np.array_equal(fill(np.array([[still, still]]), (1, 3), on_cpu("flow"))[0, 1], still)


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"chroma": "warped"}, "--chroma bicubic"),
        ({"chroma": "linear"}, "warped or bicubic"),
        ({"quality": "best"}, "--model sweep"),
        ({"device": "cuda:99"}, "cpu"),
        ({"published_recipe": True, "precision": "bfloat16"}, "float32"),
    ],
)
def test_settings_that_cannot_be_honoured_are_refused(settings, remedy):
    with pytest.raises(LfsrError, match=remedy):
        Engine.load("blend", **settings)
