"""Running a model through the protocol."""

from dataclasses import replace
from statistics import fmean

from lfsr_cli.lightfield import LightField
from lfsr_cli.measure.protocol import Protocol
from lfsr_cli.metrics import view_psnr
from lfsr_cli.models.interface import Model
from lfsr_cli.rig import Rig, calibrate
from lfsr_cli.synthesis import grids
from lfsr_cli.synthesis.engine import Engine
from lfsr_cli.synthesis.pipeline import Progress, carry_out
from lfsr_cli.synthesis.plan import Plan


def plan_rebuild(truth: LightField, protocol: Protocol, orientation: str = "auto", ideal_lens: bool = False) -> Plan:
    """The rig is found from the protocol's inputs alone, as it is for a user who has no others."""
    inputs = grids.thinned(truth, protocol.inputs)
    if protocol.published:
        return Plan(Rig.ideal(inputs), protocol.views)
    # New views are compared with the real ones, so none may be warped or cropped.
    rig = calibrate(inputs, orientation=orientation, allow_unrelated=True, ideal_lens=ideal_lens, align=False)
    return Plan(rig, protocol.views)


def rebuild(plan: Plan, engine: Engine, progress: Progress | None = None) -> LightField:
    """The planned views as the model gives them, before they are rounded and clipped to a file's range."""
    made = carry_out(plan, engine, progress, exact=True)
    views = {(row, column): pixels for row, column, pixels in made.views}
    return replace(plan.rig.field, grid=made.grid, dtype=made.dtype, view=lambda r, c: views[r, c])


def luma_psnr(model: Model, field: LightField, precision: str = "auto") -> float:
    """The protocol's Y PSNR alone, for validation. The model stays on its device and in its mode."""
    protocol, was_training = Protocol(), model.training
    truth = protocol.truth(field)
    device = next((parameter.device for parameter in model.parameters()), "cpu")
    engine = Engine.load(model, device=device, precision=precision, chroma="bicubic")
    try:
        result = rebuild(plan_rebuild(truth, protocol), engine)
    finally:
        model.train(was_training)
    return fmean(view_psnr(result.view(*place), truth.view(*place)) for place in protocol.places)
