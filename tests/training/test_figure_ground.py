import cv2
import numpy as np
import torch
from rig.captures import capture

from lfsr_cli.rig import figure_ground
from lfsr_cli.training.figure_ground import convolve, generated, photographed, tile_from, train


def test_the_rig_runs_the_network_that_was_trained(tmp_path):
    for index, view in enumerate(capture((1, 5), disparities=(4, 8, 16))[0]):
        cv2.imwrite(str(tmp_path / f"view{index}.png"), view)
    rng = np.random.default_rng(0)
    drawn, real = generated(rng), list(photographed(rng, tmp_path, 2))
    weights = train(rng, drawn, real, steps=4)
    assert weights.keys() == figure_ground.shipped().keys()

    tiles = np.array([tile_from(rng, pool) for pool in (drawn, real)])
    both = tiles, figure_ground.mirrored(tiles)
    trained = figure_ground.log_odds(*map(torch.from_numpy, both), weights, convolve)
    arrays = {name: values.numpy() for name, values in weights.items()}
    assert trained.abs().min() > 0
    np.testing.assert_allclose(figure_ground.log_odds(*both, arrays, figure_ground.convolve), trained, atol=1e-4)
