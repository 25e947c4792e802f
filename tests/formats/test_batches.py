"""A folder of scenes is many jobs, of which one may fail and any may be done already."""

import gc
import json
import os

import numpy as np
import pytest
from formats.samples import macro_pixels, mosaic, save, save_views, scene, snapshot

from lfsr_cli import formats, read
from lfsr_cli.errors import LfsrError
from lfsr_cli.lightfield import LightField
from lfsr_cli.models.checkpoint import Checkpoint
from lfsr_cli.models.names import shipped_weights
from lfsr_cli.rig.views import GivenViews


def four_macpis(folder, name="IMG_000{}.png"):
    for seed in range(4):
        save(folder / name.format(seed), macro_pixels(scene(seed=seed)))
    return folder


def statuses(outcome):
    return [result["status"] for result in json.loads(outcome.stdout)["results"]]


@pytest.mark.parametrize(
    "names",
    [
        "0 1 2 3",
        "IMG_0001_eslf IMG_0002_eslf IMG_0003_eslf IMG_0004_eslf",
        "bikes flowers fountain stone",
        "cars_1 cars_2 cars_3 flowers_1",
        "cars_1 cars_2 flowers_1 flowers_2",
        "scene_1_1 scene_1_2 scene_2_1 scene_2_2",
        "occlusions_1 occlusions_2 occlusions_9 occlusions_10",
    ],
)
@pytest.mark.parametrize("pack", [macro_pixels, mosaic])
def test_four_light_fields_are_a_batch_not_a_two_by_two(tmp_path, names, pack):
    for seed, name in enumerate(names.split()):
        save(tmp_path / f"{name}.png", pack(scene(seed=seed)))
    assert list(formats.find_batch(tmp_path).scenes) == names.split()
    with pytest.raises(LfsrError, match="holds 4 light fields"):
        read(tmp_path)


def test_macpis_that_show_their_grid_along_one_axis_only_are_still_a_batch(tmp_path):
    for seed in range(4):  # a wall that moves a third of a pixel a view makes three rows of views look like one picture
        save(tmp_path / f"{seed}.png", macro_pixels(scene(seed=seed, wall_share=0.5)))
    with pytest.raises(LfsrError, match="not certain"):
        read(tmp_path / "0.png")
    assert len(formats.find_batch(tmp_path).scenes) == 4


def test_copies_of_one_macpi_are_a_batch_too(tmp_path):
    for count in range(4):
        save(tmp_path / f"{count}.png", macro_pixels(scene()))
    assert len(formats.find_batch(tmp_path).scenes) == 4
    assert read(tmp_path, layout="views").grid == (2, 2)


def test_scenes_of_every_kind_share_a_batch_and_previews_are_not_scenes(tmp_path):
    save_views(tmp_path / "desk v1.2", scene())
    np.save(tmp_path / "garden.npy", scene())
    formats.write(LightField.from_array(scene()), tmp_path / "garden.mat")
    for name in ("desk v1.2.png", "garden.png"):
        save(tmp_path / name, scene()[0, 0])
    (tmp_path / "docs").mkdir()
    batch = formats.find_batch(tmp_path)
    assert list(batch.scenes) == ["desk v1.2", "garden_mat", "garden_npy"]
    assert batch.ignored == ("desk v1.2.png", "docs", "garden.png")


def test_a_bad_scene_does_not_stop_the_rest_and_a_rerun_does_only_what_is_left(tmp_path, lfsr):
    source, out = four_macpis(tmp_path / "in"), tmp_path / "out"
    whole = (bad := source / "IMG_0000.png").read_bytes()
    bad.write_bytes(whole[:2000])
    first = lfsr("convert", source, out, "--json")
    assert (first.status, statuses(first)) == (1, ["failed", "done", "done", "done"])
    assert f"error: {bad} is damaged" in first.stderr and "3 done, 0 skipped, 1 failed: IMG_0000." in first.stderr
    bad.write_bytes(whole)
    second = lfsr("convert", source, out, "--json")
    assert (second.status, statuses(second)) == (0, ["done", "skipped", "skipped", "skipped"])
    for seed in range(4):
        assert np.array_equal(read(out / f"IMG_000{seed}").array(), scene(seed=seed))


def test_another_result_is_neither_kept_in_silence_nor_replaced_unasked(tmp_path, lfsr):
    source, out = four_macpis(tmp_path / "in"), tmp_path / "out"
    lfsr("convert", source, out)
    save(source / "IMG_0001.png", macro_pixels(scene(seed=9)))
    (out / "IMG_0002" / "view_00_00.png").unlink()
    before = snapshot(out)
    changed = lfsr("convert", source, out, "--json")
    assert (changed.status, statuses(changed)) == (1, ["skipped", "failed", "failed", "skipped"])
    assert "before it changed" in changed.stderr and "lost or changed files" in changed.stderr
    other = lfsr("convert", source, out, "--crop", "3x3")
    assert other.status == 1 and other.stderr.count("was made with --crop") == 4
    assert snapshot(out) == before
    assert statuses(lfsr("convert", source, out, "--crop", "3x3", "--overwrite", "--json")) == ["done"] * 4
    assert np.array_equal(read(out / "IMG_0001").array(), scene(seed=9)[:, 1:4])


def test_upscale_skips_what_single_runs_finished_unless_the_model_differs(tmp_path, lfsr):
    source, out = tmp_path / "in", tmp_path / "out"
    for seed in range(2):
        save_views(source / str(seed), scene((2, 2), (64, 80), seed, step=2))
    assert lfsr("upscale", source / "0", out / "0", "--model", "blend").status == 0
    assert statuses(lfsr("upscale", source, out, "--model", "blend", "--json")) == ["skipped", "done"]
    other = lfsr("upscale", source, out, "--model", "flow")
    assert other.status == 1 and other.stderr.count("was made with --model blend, not flow") == 2


@pytest.mark.parametrize("model", ["sweep", "sweep.safetensors"])
def test_new_weights_under_an_old_name_are_noticed(tmp_path, lfsr, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    checkpoint, path = Checkpoint.read(shipped_weights("sweep")), tmp_path / "sweep.safetensors"
    monkeypatch.setattr("lfsr_cli.models.names.shipped_weights", lambda name: path)
    save_views(tmp_path / "in" / "desk", scene((2, 2)))
    command = "upscale", "in", "out", "--model", model, "--quality", "fast", "--views", "2x3", "--json"
    checkpoint.write(path)
    assert statuses(lfsr(*command)) == ["done"]
    os.utime(path, (0, 0))
    assert statuses(lfsr(*command)) == ["skipped"]
    next(iter(checkpoint.tensors.values())).add_(0.5)
    checkpoint.write(path)
    os.utime(path, (0, 0))
    assert f"was made with other weights than {model} has now" in lfsr(*command).stderr


@pytest.mark.parametrize("inside", [".", "dense"])
def test_results_inside_the_input_are_not_scenes_on_a_rerun(tmp_path, lfsr, inside):
    four_macpis(tmp_path)
    assert statuses(lfsr("convert", tmp_path, tmp_path / inside, "--json")) == ["done"] * 4
    assert statuses(lfsr("convert", tmp_path, tmp_path / inside, "--json")) == ["skipped"] * 4


def test_a_batch_of_results_is_a_batch(tmp_path, lfsr):
    lfsr("convert", four_macpis(tmp_path / "in"), tmp_path / "out", "--to", "npy")
    facts = lfsr("info", tmp_path / "out", "--json").json()
    assert [(result["scene"], result["grid"]) for result in facts["results"]] == [
        (f"IMG_000{seed}", [3, 5]) for seed in range(4)
    ]


def test_a_batch_lets_go_of_each_scenes_pixels(lfsr, tmp_path):
    gc.collect()
    before = sum(type(thing) is GivenViews for thing in gc.get_objects())
    assert lfsr("upscale", four_macpis(tmp_path / "in"), tmp_path / "out", "--model=blend", "--views=5x9").status == 0
    assert sum(type(thing) is GivenViews for thing in gc.get_objects()) == before
