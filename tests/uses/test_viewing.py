import numpy as np
from two_planes import two_planes

import lfsr_cli
from lfsr_cli.visuals import viewer

DENSE = two_planes()


def test_a_page_of_noise_keeps_within_the_bytes_that_8_mb_allows_each_view():
    noise = np.random.default_rng(0).integers(0, 256, (512, 512, 3), np.uint8)
    assert len(viewer._jpeg(noise)) * 49 < 7.5e6


def test_a_page_shrinks_views_that_a_browser_could_not_hold(tmp_path, monkeypatch):
    monkeypatch.setattr(viewer, "MAX_PIXELS", 49 * 48 * 64)
    notes = []
    lfsr_cli.view(DENSE, tmp_path / "out.html", reference=DENSE, note=notes.append)
    assert '"size": [48, 64]' in (tmp_path / "out.html").read_text("utf-8")
    assert "the page shows the views at 64×48" in notes
