import csv
import gc
import importlib
from pathlib import Path

import numpy as np
from core.flat import wall
from matplotlib.figure import Figure
from safetensors.torch import load_file

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_plain_network_is_trained_and_compared_with_sweep(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    assert "import lfsr" not in (source := (EXAMPLES / "mosaic_net.py").read_text()) and "from lfsr_" not in source
    for seed in (0, 1):
        np.save(tmp_path / f"{seed}.npy", wall(size=(56, 60), channels=1, seed=seed))
    datasets = f"HCI_new={tmp_path / '0.npy'}", f"=R&D={tmp_path / '1.npy'}"
    changes = "steps=2", "lesson.batch=1", "lesson.shelf=1", "lesson.patch=16"
    earlier = [each for each in gc.get_objects() if type(each) is Figure]
    scores = importlib.import_module("paper").train_and_compare(tmp_path, datasets, "=Ours_v2 & co", changes)
    assert sum(type(each) is Figure for each in gc.get_objects()) == len(earlier)  # or memory grows with the scenes

    report, best = tmp_path / "report", f"{scores.means[0]['psnr']:.2f}"
    heading, sweep, ours = csv.reader((report / "table.csv").read_text().splitlines())
    assert (heading[1], heading[4]) == ("HCI_new PSNR", "'=R&D SSIM (data range 1)")
    assert (sweep[:2], ours[0], ours[-1]) == (["sweep", best], "'=Ours_v2 & co", "")
    latex, markdown = ((report / name).read_text() for name in ("table.tex", "table.md"))
    assert rf"sweep & \textbf{{{best}}}" in latex and rf"=Ours\_v2 \& co & {ours[1]} &" in latex
    assert f"| sweep | **{best}** |" in markdown and rf"| =Ours\_v2 \& co | {ours[1]} |" in markdown
    assert "data range of 1" in latex and "data range of 1" in markdown
    figure = (report / "figures" / "0.pdf").read_bytes()
    assert b"/FontFile2" in figure and b"/Type3" not in figure

    network = importlib.import_module("mosaic_net").Net()
    assert load_file(tmp_path / "run" / "model.safetensors").keys() == network.state_dict().keys()
