import numpy as np
import pytest
from core.flat import wall
from skimage.color import rgb2ycbcr
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from lfsr_cli.evaluation.protocol import Protocol
from lfsr_cli.lightfield import LightField
from lfsr_cli.metrics import MAX_PSNR, luma, psnr, ssim


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_luma_is_bt601_in_limited_range(dtype):
    view = wall((1, 1), dtype=dtype)[0, 0]
    assert np.allclose(luma(view), rgb2ycbcr(view)[..., 0] / 255, atol=1e-6)
    assert np.allclose(luma(view[..., :1]), luma(view[..., [0, 0, 0]]), atol=1e-6)


@pytest.mark.parametrize("data_range", [1, 2])
def test_psnr_and_ssim_agree_with_scikit_image(data_range):
    a, b = luma(wall((1, 2))[0])
    expected = structural_similarity(
        a, b, gaussian_weights=True, sigma=1.5, use_sample_covariance=False, data_range=data_range
    )
    assert ssim(a, b, data_range) == pytest.approx(expected, abs=1e-4)
    assert psnr(a, b) == pytest.approx(peak_signal_noise_ratio(a, b, data_range=1), abs=1e-4)


def test_equal_pictures_have_a_finite_score():
    view = wall((1, 1))[0, 0]
    assert psnr(view, view) == MAX_PSNR


def score_of(errors):
    """The score of a result whose grey views are off by these amounts of Y."""
    truth = wall(channels=1, dtype=np.float32)
    result = truth + np.float32(errors * 255 / 219)
    return Protocol().score(LightField.from_array(result), LightField.from_array(truth))


def test_the_protocol_ignores_the_inputs_and_the_border_and_averages_decibels():
    errors = np.full((7, 7, 59, 67, 1), 0.3)
    errors[..., 22:-22, 22:-22, :] = 0.01
    errors[3, 2, 22:-22, 22:-22] = 0.1
    errors[::6, ::6] = 0.3
    score = score_of(errors)
    assert score.psnr == pytest.approx((44 * 40 + 20) / 45, abs=1e-3)
    assert score.psnr_by_view[3, 2] == pytest.approx(20, abs=1e-3)
    assert np.isnan(score.psnr_by_view[::6, ::6]).all()
    assert score.rgb_psnr is None


def test_views_that_flicker_lose_angular_consistency():
    signs = (-1.0) ** np.indices((7, 7)).sum(0)[..., None, None, None]
    flickering, steady = score_of(0.01 * signs), score_of(0.01 * abs(signs))
    assert flickering.psnr == pytest.approx(steady.psnr, abs=1e-3)
    # Of 84 pairs of neighbours, 8 hold a corner, which has no error.
    assert flickering.angular_psnr == pytest.approx((8 * 40 - 76 * 20 * np.log10(0.02)) / 84, abs=1e-3)
    assert steady.angular_psnr > 60
