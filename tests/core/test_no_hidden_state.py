"""lfsr leaves its host's settings alone, and a light field answers alike whatever was asked of it before."""

import pickle
import shutil
import subprocess
import sys
import threading
import warnings

import numpy as np
import pytest
import torch
from formats.samples import save_views, scene
from PIL import Image

import lfsr_cli as lfsr
from lfsr_cli.formats.codecs.header import Header, with_exif

VIEWS = scene((2, 3))


def test_reading_and_writing_leave_pillows_limit_alone(tmp_path):
    script = """
from PIL import Image
limit = Image.MAX_IMAGE_PIXELS
import lfsr_cli as lfsr
lfsr.write(lfsr.read("in"), "out", to="webp")
lfsr.read("out").array()
assert Image.MAX_IMAGE_PIXELS == limit
"""
    save_views(tmp_path / "in", VIEWS)
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize("model", ["sweep", "multirep"])
def test_loading_a_model_draws_no_random_number(model):
    before = torch.get_rng_state()
    lfsr.Engine.load(model)
    assert torch.equal(torch.get_rng_state(), before)


def test_threads_that_read_exif_leave_warnings_switched_on(monkeypatch):
    """The first thread in is the first out, which is the order that `catch_warnings` cannot undo."""
    inside = {name: threading.Event() for name in (b"first", b"second")}
    threads = [threading.Thread(target=with_exif, args=(Header((1, 1), 1), name)) for name in inside]

    def load(_, name):
        inside[name].set()
        inside[b"second"].wait(0.2) if name == b"first" else threads[0].join()

    monkeypatch.setattr(Image.Exif, "load", load)
    before = list(warnings.filters)
    for thread, entered in zip(threads, inside.values(), strict=True):
        thread.start()
        entered.wait()
    threads[1].join()
    assert warnings.filters == before


@pytest.fixture(params=["array", "views", "macpi", "npy", "upscaled"])
def field(request, tmp_path):
    if request.param == "array":
        return lfsr.LightField.from_array(VIEWS.copy())
    if request.param == "upscaled":
        return lfsr.upscale(VIEWS, (2, 3), model="blend", orientation="upright")
    return lfsr.read(lfsr.write(VIEWS, tmp_path / "out", to=request.param).path)


def test_changing_an_answer_changes_no_later_one(field):
    for answer in field.view(1, 2), field.array(), np.asarray(field), *(view for *_, view in field.stream().views):
        answer[:] = 0
    assert np.array_equal(field, VIEWS)


def test_a_pickle_outlives_the_files(field, tmp_path):
    data = pickle.dumps(field)
    shutil.rmtree(tmp_path)
    copy = pickle.loads(data)
    assert np.array_equal(copy, VIEWS)
    assert (copy.source, copy.layout, copy.record) == (field.source, field.layout, field.record)
