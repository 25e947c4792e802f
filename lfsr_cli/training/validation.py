"""Scoring a model as it trains, at a small share of the run's time."""

import time
from collections.abc import Sequence
from math import inf
from pathlib import Path

from lfsr_cli.evaluation.protocol import Protocol
from lfsr_cli.evaluation.rebuilding import model_psnr, protocol_pipeline
from lfsr_cli.models.interface import Model
from lfsr_cli.models.task import Task
from lfsr_cli.pipeline.options import Options
from lfsr_cli.scenes import generate_light_field
from lfsr_cli.training.folders import named_scenes

FIRST_AFTER_SECONDS = 60
GENERATED_SIZE = (96, 96)
GENERATED_SHIFT = 6.0


class Validation:
    """The protocol's Y PSNR on the scenes in `folders`, or else on a small generated one.

    It takes `time_share` of the run. With a share of 0, only `folders` are scored, and only at the end.
    """

    def __init__(self, folders: Sequence[Path], time_share: float, task: Task) -> None:
        self.protocol = protocol = Protocol(task.grid, margin=task.margin)
        self.scenes = {name: protocol.truth(field) for name, field in named_scenes(folders)}
        for truth in self.scenes.values():
            protocol_pipeline(truth, protocol, Options(model="blend"))  # a bad scene is refused now, not hours in
        if time_share and not self.scenes:
            field, _ = generate_light_field(protocol.views, GENERATED_SIZE, shift=GENERATED_SHIFT, colour=False)
            self.scenes = {"a generated scene": field}
        self.time_share = time_share
        self.due_at = time.monotonic() + FIRST_AFTER_SECONDS if time_share else inf

    @property
    def due(self) -> bool:
        return time.monotonic() >= self.due_at

    def score(self, model: Model) -> dict[str, float]:
        began = time.monotonic()
        scores = {name: round(model_psnr(model, field, self.protocol), 3) for name, field in self.scenes.items()}
        self.due_at = began + (time.monotonic() - began) / self.time_share if self.time_share else inf
        return scores
