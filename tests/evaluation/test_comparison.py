"""Labels, the table, and what the figures show."""

import numpy as np
import pytest
from core.flat import wall

from lfsr_cli import LightField
from lfsr_cli.errors import UsageError
from lfsr_cli.evaluation.labels import labelled_models, labelled_paths
from lfsr_cli.visuals.details import Choices, Scored, chosen_details
from lfsr_cli.visuals.paper_table import PaperTable


def test_a_label_ends_where_a_method_begins(tmp_path):
    own = "net:Net(width=3),layout=mosaic@lr=0.1.pth"
    assert labelled_models([own, f"=A=1={own}", "k=3=flow"]) == [(None, own), ("=A=1", own), ("k=3", "flow")]
    (folder := tmp_path / "lr=0.1").mkdir()
    assert labelled_paths([str(folder), f"~B={folder}"]) == [(None, folder), ("~B", folder)]


def test_two_methods_may_not_share_a_label(lfsr, tmp_path):
    run = lfsr("eval", tmp_path, "--model", "A=blend", "--result", f"A={tmp_path}")
    assert run.status == 2 and "two methods are called A" in run.stderr


def test_each_column_has_its_own_best_and_equal_figures_tie():
    means = [
        {"dataset": "d", "model": "a--", "psnr": 9.999, "ssim": 0.9},
        {"dataset": "d", "model": "b", "psnr": 10.004, "ssim": 0.8},
        {"dataset": "d", "model": "c", "psnr": 9.5, "ssim": 0.95},
    ]
    latex = PaperTable(means, "", 1).to_latex().splitlines()
    assert latex[9:12] == [
        r"a-{}- & \textbf{10.00} & 0.9000 \\",
        r"b & \textbf{10.00} & 0.8000 \\",
        r"c & 9.50 & \textbf{0.9500} \\",
    ]


def test_distgasrs_ssim_is_scikit_images_over_a_range_of_two(lfsr, tmp_path):
    truth = wall((1, 3), (56, 60), step=3, channels=1, dtype=np.float32)
    np.save(tmp_path / "a.npy", truth)
    said = lfsr("eval", tmp_path / "a.npy", "--model=blend", "--views=1x3", "--inputs=1x2", "--ssim=distgasr", "--json")
    y = (truth[0, :, 22:-22, 22:-22, 0] * 219 + 16) / 255
    expected = pytest.importorskip("skimage.metrics").structural_similarity(
        (y[0] + y[2]) / 2, y[1], gaussian_weights=True, sigma=1.5, use_sample_covariance=False, data_range=2
    )
    assert (said.json()["results"][0]["ssim"], said.json()["ssim_range"]) == (pytest.approx(expected, abs=1e-4), 2)


def test_the_figures_show_what_is_chosen_for_their_scene():
    views, notes = wall((3, 5), (56, 70)), []
    truth = LightField.from_array(views)
    choices = Choices.parse(["1,2,5", "a:30,10,20", "a:60,0,20"], ["x=40,5-25", "y=30"], "0,1", 9)
    first, other = (
        chosen_details(name, truth, {"m": Scored(truth, np.ones((3, 5)))}, 22, choices, notes.append)
        for name in ("set/a", "set/b")
    )
    assert [crop.of(views[0, 1]).tolist() for crop in first.crops] == [views[0, 1, 10:30, 30:50].tolist()]
    assert (other.crops, first.place, first.limit) == ([(2, 1, 5)], (0, 1), 9)
    assert np.array_equal(first.lines[0].epi(truth), views[:, 2, 5:25, 40])
    assert np.array_equal(first.lines[1].epi(truth), views[1, :, 30, 22:-22])
    assert len(notes) == 1 and "60,0 reaches outside" in notes[0]
    with pytest.raises(UsageError, match="names a, which is no scene"):
        choices.check(["set/b"], [(0, 1)])
