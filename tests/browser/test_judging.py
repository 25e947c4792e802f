import numpy as np
import pytest
from browser.user import likeness, scaled
from two_planes import FAR, INSIDE, NEAR, two_planes

import lfsr_cli
from lfsr_cli.evaluation.protocol import Protocol
from lfsr_cli.ops.scaling import shrunk
from lfsr_cli.rig import ORIENTATIONS

TRUTH = two_planes()


def spoilt():
    """As if made from 3×3 inputs: noise that grows from view to view, and a fault in two of them."""
    views = TRUTH.array().astype(float)
    views += np.random.default_rng(1).normal(size=views.shape) * np.linspace(1, 4, 49).reshape(7, 7, 1, 1, 1)
    views[2, 4][INSIDE[NEAR]] -= 40
    views[2, 5][INSIDE[FAR]] -= 40
    views[::3, ::3] = TRUTH.array()[::3, ::3]
    return lfsr_cli.LightField.from_array(views.round().clip(0, 255).astype(np.uint8))


RESULT = spoilt()
MIRRORED = [ORIENTATIONS["mirror-columns"].to_given(field) for field in (RESULT, TRUTH)]


def errors_in(user):
    """The error map's mean brightness on each plane."""
    shown = scaled(user.canvas(), TRUTH.size)
    return {plane: shown[inside].mean() for plane, inside in INSIDE.items()}


def test_a_scaled_down_page_has_evals_scores_and_jumps_to_each_view(visit):
    result, truth = MIRRORED
    user, score = visit(result, reference=truth, max_size=64), Protocol(inputs=(3, 3)).score(result, truth)
    assert user.text("#mean") == f"{score.psnr:.2f} dB"
    assert user.texts(".cell") == [
        "in" if np.isnan(psnr) else f"{psnr:.1f}" for psnr in score.psnr_by_view[:, ::-1].flat
    ]
    user.press(".cell", nth=5 * 7 + 1)
    assert (user.text("#place"), user.text("#score")) == ("Row 5, column 5", f"{score.psnr_by_view[5, 5]:.2f} dB")
    user.press("[value=result]")
    assert np.array_equal(user.save()[1][..., :3], shrunk(result.view(5, 5), 64))


def test_the_error_scale_holds_where_the_centre_is_an_input(visit):
    user = visit(RESULT, reference=TRUTH)
    assert user.text("#place") == "Row 2, column 3"
    user.press("[value=error]")
    assert 30 <= float(user.text("#limit").split()[1]) <= 45  # the faults are 34 levels of Y
    assert 0 < errors_in(user)[NEAR] < 15
    assert user.box("#legend")[2] > 0


def test_between_views_the_error_map_is_the_nearest_views(visit):
    user = visit(RESULT, reference=TRUTH)
    user.press("[value=error]")
    user.browser.mouse(user.on(".cell", nth=18), "down", user.on(".cell", (0.9, 0.5), nth=18))
    between = errors_in(user)
    user.browser.mouse("up")
    assert user.text("#place") == "Row 2, column 4"
    assert between == pytest.approx(errors_in(user), abs=1)
    assert between[FAR] < 15 < 100 < between[NEAR]


def test_flipping_changes_between_result_and_truth(visit):
    user = visit(RESULT, reference=TRUTH)
    user.type("ArrowRight")
    for flip, shown, other in (
        (lambda: user.press("#flip"), "truth", "result"),
        (lambda: user.type("f"), "result", "truth"),
    ):
        flip()
        views = {"truth": TRUTH.view(2, 4), "result": RESULT.view(2, 4)}
        assert likeness(user.canvas(), views[shown]) > likeness(user.canvas(), views[other]) + 5
        assert user.box(f"#{shown}-tag")[2] > 0 == user.box(f"#{other}-tag")[2]


def test_the_wipe_has_the_result_on_its_left(visit):
    user = visit(RESULT, reference=TRUTH)
    user.drag(user.on("#wipe svg"), user.on("#view", (0.4, 0.9)), user.on("#view", (0.25, 0.9)))
    name, saved = user.save()
    assert name == "scene_02_03_wipe.png"
    assert np.array_equal(saved[:, :31, :3], RESULT.view(2, 3)[:, :31])
    assert np.array_equal(saved[:, 34:, :3], TRUTH.view(2, 3)[:, 34:])


def test_a_pinned_point_stays_and_has_the_true_epi_beside_ours(visit):
    user, (x, y) = visit(RESULT, reference=TRUTH), (90, 40)
    user.click((x, y))
    user.browser.mouse(user.over((30, 70)))
    user.type("ArrowRight")
    assert user.text("#point") == f"x {x}, y {y}"
    assert user.box("#line-y")[1] == pytest.approx(user.over((x, y))[1], abs=1)
    for name, own, other in (("result", RESULT, TRUTH), ("truth", TRUTH, RESULT)):
        for axis, cut in (("horizontal", lambda v: v[2, :, y]), ("vertical", lambda v: v[:, 4, :, x].swapaxes(0, 1))):
            shown = user.canvas(f"#{axis}-{name}")
            assert likeness(shown, cut(own.array())) > max(33, likeness(shown, cut(other.array())) + 3)
    user.press("#pin")
    assert user.box("#line-y")[2] == 0
    user.browser.mouse(user.over((20, 80)))
    assert user.text("#point") == "x 20, y 80"
    assert likeness(user.canvas("#horizontal-truth"), TRUTH.array()[2, :, 80]) > 33
