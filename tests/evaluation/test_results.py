"""Results as research code writes them."""

import cv2
import numpy as np
import pytest
from core.flat import wall
from scipy.io import savemat

import lfsr_cli as lfsr
from lfsr_cli.metrics import luma

SIZE = (56, 60)
TRUTH = wall(size=SIZE)
NEW = [(r, c) for r, c in np.ndindex(7, 7) if r % 6 or c % 6]
# Each view is off by its own amount, so a view in another's place changes the score.
LEVELS = 1 + np.arange(49).reshape(7, 7) % 5
CHEQUER = (-1) ** np.indices(SIZE).sum(0)[..., None]
MADE = (TRUTH + LEVELS[..., None, None, None] * CHEQUER).astype(np.uint8)
EXPECTED = np.mean([-20 * np.log10(LEVELS[place] * 219 / 255**2) for place in NEW])


def save(folder, name, views=MADE, places=NEW):
    folder.mkdir(exist_ok=True)
    for index, (r, c) in enumerate(places):
        cv2.imwrite(str(folder / name.format(r=r, c=c, number=7 * r + c, index=index)), views[r, c, ..., ::-1])
    return folder


@pytest.mark.parametrize("name", ["view_{r:02}_{c:02}.png", "{number}.png", "{index}.png", "{r}{c}.bmp", "{c}_{r}.png"])
def test_the_new_views_alone_are_scored(tmp_path, name):
    assert lfsr.score(save(tmp_path, name), TRUTH).psnr == pytest.approx(EXPECTED, abs=1e-3)


def test_views_that_are_missing_must_be_the_inputs(tmp_path):
    with pytest.raises(lfsr.LfsrError, match="not numbered as the new views"):
        lfsr.score(save(tmp_path, "{r}_{c}.png", places=[(0, 0), *NEW[:-1]]), TRUTH)


def test_new_views_of_another_block_are_refused(tmp_path):
    nine = wall((9, 9), SIZE)
    with pytest.raises(lfsr.LfsrError, match="top-left 7×7"):
        lfsr.score(save(tmp_path, "{number}.png", nine), nine)


@pytest.mark.parametrize("kind", ["mosaic.png", "macpi.png", "mosaic.mat", "transposed.npy", "stack.npy"])
def test_one_file_is_unpacked_though_its_corners_are_blank(tmp_path, kind):
    views, path = MADE.copy(), tmp_path / kind
    views[::6, ::6] = 0
    image = views.transpose((2, 0, 3, 1, 4) if kind == "macpi.png" else (0, 2, 1, 3, 4)).reshape(7 * 56, 7 * 60, 3)
    if path.suffix == ".png":
        cv2.imwrite(str(path), image[..., ::-1])
    elif path.suffix == ".mat":
        savemat(path, {"SR": luma(image)})
    else:
        np.save(path, luma(image).T if kind == "transposed.npy" else [views[place] for place in NEW])
    assert lfsr.score(path, TRUTH).psnr == pytest.approx(EXPECTED, abs=1e-3)


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    np.save(folder / "a.npy", TRUTH)
    np.save(folder / "a_1.npy", wall(size=SIZE, seed=1))
    return folder


@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [
        ("a_{r}_{c}.png", "a_1_{r}_{c}.png", slice(None)),
        ("a_1_{number}.png", "a_2_{number}.png", slice(None)),
        ("scene_1_{number}.png", "scene_0_{number}.png", slice(22, -22)),
    ],
)
def test_flat_names_are_matched_by_name_or_else_by_picture(scenes, tmp_path, first, second, kept):
    save(tmp_path, first, MADE[:, :, kept, kept])
    save(tmp_path, second, wall(size=SIZE, seed=1)[:, :, kept, kept], list(np.ndindex(7, 7)))
    scores = lfsr.evaluate(scenes, results=[tmp_path])
    assert {row["scene"]: row["psnr"] for row in scores.results} == pytest.approx({"a": EXPECTED, "a_1": 100}, abs=1e-3)


def test_a_truth_that_lies_among_the_results_is_not_taken_for_them(scenes, tmp_path):
    save(save(tmp_path, "scene0_pred_{number}.png"), "scene0_gt_{number}.png", TRUTH, list(np.ndindex(7, 7)))
    with pytest.raises(lfsr.LfsrError, match="two sets of views"):
        lfsr.score(tmp_path, TRUTH)
    notes = []
    assert lfsr.evaluate(scenes, results=[tmp_path], note=notes.append).failed == ["a", "a_1"]
    assert "two sets of views" in notes[0] and "no result for a_1" in notes[1]
