import numpy as np
import pytest
from core.flat import wall

import lfsr_cli as lfsr
from lfsr_cli.metrics import luma

TRUTH = wall((3, 5), (56, 60), dtype=np.float32)


def test_y_is_scored_as_it_is_and_colour_by_its_y():
    y = luma(TRUTH)
    assert lfsr.score(y + 0.01, y).psnr == pytest.approx(40, abs=1e-3)
    assert lfsr.score(y + 0.01, TRUTH).psnr == pytest.approx(40, abs=1e-3)
    colour = lfsr.score(TRUTH + 0.01, TRUTH)
    assert (colour.psnr, colour.rgb_psnr) == pytest.approx((40 + 20 * np.log10(255 / 219), 40), abs=1e-3)


def test_inputs_and_the_border_are_left_out_unless_asked_for():
    made = TRUTH.copy()
    made[::2, ::4], made[:, :, :22] = 0, 0
    scored = lfsr.score(made, TRUTH)
    assert scored.psnr == 100 and np.isnan(scored.psnr_by_view).sum() == 4
    assert lfsr.score(made, TRUTH, border=0).psnr < 20


def test_a_result_of_another_size_is_refused():
    with pytest.raises(lfsr.LfsrError, match="59×56, but the truth has 60×56"):
        lfsr.score(TRUTH[:, :, :, 1:], TRUTH)
