import csv
import json

import numpy as np
import pytest
from core.flat import save_views, wall

from lfsr_cli import read
from lfsr_cli.evaluation.rebuilding import model_psnr
from lfsr_cli.lightfield import LightField
from lfsr_cli.metrics import luma
from lfsr_cli.models.registry import load_model

BLEND = ("--model", "blend")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Two datasets, which both have a scene called a."""
    folder = tmp_path_factory.mktemp("data")
    for seed, name in enumerate(["near/a", "near/b", "far/a"]):
        save_views(wall(seed=seed), folder / name)
    return folder


def blended(truth):
    """Bilinear interpolation of the corners, written without the code under test."""
    t = np.linspace(0, 1, 7)
    shares = np.stack([1 - t, t], 1)
    return np.einsum("ra,cb,abyxk->rcyxk", shares, shares, truth[::6, ::6] / 255).astype(np.float32)


def protocol_psnr(result_y, truth):
    errors = np.square(result_y - luma(truth))[..., 22:-22, 22:-22].mean((2, 3))
    return np.mean([-10 * np.log10(errors[r, c]) for r, c in np.ndindex(7, 7) if r % 6 or c % 6])


def test_each_dataset_has_its_mean(lfsr, data):
    said = lfsr("eval", data / "near", data / "far", *BLEND, "--json").json()
    expected = [protocol_psnr(luma(blended(wall(seed=seed))), wall(seed=seed)) for seed in range(3)]
    assert [(row["dataset"], row["scene"]) for row in said["results"]] == [("near", "a"), ("near", "b"), ("far", "a")]
    assert [row["psnr"] for row in said["results"]] == pytest.approx(expected, abs=1e-3)
    assert [row["psnr"] for row in said["means"]] == pytest.approx([np.mean(expected[:2]), expected[2]], abs=1e-3)
    assert all({"model", "ssim", "rgb_psnr", "angular_psnr", "seconds"} <= set(row) for row in said["results"])


def test_more_inputs_score_higher(lfsr, data):
    def score(*flags):
        return lfsr("eval", data / "near/a", *BLEND, *flags, "--json").json()["results"][0]["psnr"]

    assert score("--inputs", "3x3") > score() + 3
    assert score("--inputs", "1x3", "--views", "1x7") > score("--inputs", "1x2", "--views", "1x7") + 3


def test_the_published_protocol_inflates_ssim_and_says_so(lfsr, data):
    arguments = "eval", data / "near/a", *BLEND, "--protocol"
    standard, published = (lfsr(*arguments, name, "--json").json()["results"][0] for name in ("standard", "published"))
    assert published["psnr"] == pytest.approx(standard["psnr"], abs=1e-3)
    assert published["ssim"] > standard["ssim"] + 0.02
    assert "inflated" in lfsr(*arguments, "published").stdout


@pytest.mark.parametrize("kind", ["rgb", "y", "grey"])
def test_another_tools_float_result_scores_as_ours_does(lfsr, data, tmp_path, kind):
    rgb = blended(wall())
    np.save(tmp_path / "theirs.npy", {"rgb": rgb, "y": luma(rgb), "grey": (luma(rgb) * 255 - 16) / 219}[kind])
    said = lfsr("eval", data / "near/a", *BLEND, "--result", tmp_path / "theirs.npy", "--json").json()
    ours, theirs = said["results"]
    assert [theirs[key] for key in ("psnr", "ssim")] == pytest.approx([ours["psnr"], ours["ssim"]], abs=1e-3)
    assert theirs["seconds"] is None and (theirs["rgb_psnr"] is None) == (kind != "rgb")


def test_results_are_matched_to_scenes_by_name_and_a_missing_one_is_named(lfsr, data, tmp_path):
    save_views(wall(seed=1), tmp_path / "theirs" / "b")
    run = lfsr("eval", data / "near", "--result", tmp_path / "theirs", "--json")
    said = json.loads(run.stdout)
    assert "no result for a" in run.error()
    assert ([(row["scene"], row["psnr"]) for row in said["results"]], said["failed"]) == ([("b", 100)], ["a"])


def test_a_report_holds_the_figure_and_the_scores(lfsr, data, tmp_path):
    said = lfsr("eval", data / "near/a", *BLEND, "--report", tmp_path / "report", "--json").json()
    (row,) = csv.DictReader((tmp_path / "report" / "scores.csv").read_text().splitlines())
    assert float(row["psnr"]) == said["results"][0]["psnr"]
    assert (tmp_path / "report" / "figures" / "a.png").is_file()


def test_what_cannot_be_scored_is_refused(lfsr, data, tmp_path):
    sparse, tiny = save_views(wall((2, 2)), tmp_path / "sparse"), save_views(wall(size=(17, 23)), tmp_path / "tiny")
    assert "dense" in lfsr("eval", sparse, *BLEND).error()
    assert "55 px" in lfsr("eval", tiny, *BLEND).error()
    assert "--inputs" in lfsr("eval", data / "near/a", *BLEND, "--inputs", "5x5").error()
    assert "23×17" in lfsr("eval", data / "near/a", "--result", tiny).error()


def test_validation_scores_by_the_protocol_and_leaves_a_model_training():
    model, truth = load_model("blend").train(), wall()
    expected = protocol_psnr(luma(blended(truth)), truth)
    assert model_psnr(model, LightField.from_array(truth)) == pytest.approx(expected, abs=1e-3)
    assert model.training


def test_flow_keeps_its_score_on_a_lytro_scene(real_data):
    assert model_psnr(load_model("flow"), read(real_data / "train" / "toy")) == pytest.approx(33.99, abs=0.15)


NINE = wall((9, 9))
CENTRAL = NINE[1:8, 1:8]


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (NINE[:7, :7], "those of the top-left 7×7 (rows 0 to 6, columns 0 to 6) do."),
        (NINE[2:, 1:8][::-1], "(rows 2 to 8, columns 1 to 7) do, with the rows mirrored."),
        (CENTRAL[..., ::-1], "read as BGR"),
        (CENTRAL[:, :, ::-1], "flipped top to bottom"),
        (np.roll(CENTRAL, 4, 3), "moved by -4 px in x and 0 px in y"),
        (wall(seed=5), "in any arrangement"),
        (np.where(np.arange(7)[:, None, None, None, None] % 6, CENTRAL[:, ::-1], CENTRAL), "new views of"),
    ],
)
def test_a_misaligned_result_is_refused_with_the_arrangement_that_fits(lfsr, tmp_path, result, words):
    np.save(tmp_path / "scene.npy", NINE)
    np.save(tmp_path / "theirs.npy", result)
    assert words in lfsr("eval", tmp_path / "scene.npy", "--result", tmp_path / "theirs.npy").error()


@pytest.mark.parametrize(
    ("result", "words"), [(CENTRAL.swapaxes(0, 1), "rows and columns swapped"), (CENTRAL[:, ::-1], "columns mirrored")]
)
def test_a_result_that_is_numbered_another_way_is_turned_and_scored(lfsr, tmp_path, result, words):
    np.save(tmp_path / "scene.npy", NINE)
    np.save(tmp_path / "theirs.npy", result)
    run = lfsr("eval", tmp_path / "scene.npy", "--result", tmp_path / "theirs.npy", "--json")
    assert run.json()["results"][0]["psnr"] == 100 and words in run.stderr
