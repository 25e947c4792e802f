import cv2
import numpy as np
import pytest

from lfsr_cli import formats
from lfsr_cli.rig import ORIENTATIONS
from lfsr_cli.scenes import generate_light_field


@pytest.mark.parametrize("name", ["mirror-columns", "mirror-both"])
def test_in_a_quilt_near_things_move_left(lfsr, tmp_path, name):
    field, disparity = generate_light_field((3, 3), (192, 144), shift=12, seed=3)
    formats.write(ORIENTATIONS[name].to_given(field.select([0, 2], [0, 2])), tmp_path / "in")
    assert lfsr("upscale", tmp_path / "in", tmp_path / "out", "--to", "quilt", "--model", "flow").status == 0

    (path,) = (tmp_path / "out").glob("*_qs8x6*")
    quilt = cv2.resize(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), (8 * 144, 6 * 192), interpolation=cv2.INTER_AREA)
    tiles = quilt.reshape(6, 192, 8, 144).swapaxes(1, 2)[::-1].reshape(48, 192, 144)  # from the bottom left
    matcher = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    leftwards = [-matcher.calc(tiles[24].copy(), tiles[index].copy(), None)[..., 0] for index in (0, 12, 36, 47)]
    truth = disparity[1, 1]
    near, far = truth > np.percentile(truth, 75), truth < np.percentile(truth, 25)
    gaps = [np.median(flow[near]) - np.median(flow[far]) for flow in leftwards]
    assert gaps[0] < gaps[1] < -0.5 < 0.5 < gaps[2] < gaps[3]
