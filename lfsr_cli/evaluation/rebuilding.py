"""Running a model through the protocol."""

from dataclasses import replace
from statistics import fmean

from lfsr_cli.evaluation.protocol import Protocol
from lfsr_cli.lightfield import LightField
from lfsr_cli.metrics import view_psnr
from lfsr_cli.models.interface import Model
from lfsr_cli.pipeline import grids
from lfsr_cli.pipeline.options import Options
from lfsr_cli.pipeline.pipeline import Pipeline, build_pipeline, calibrated_rig
from lfsr_cli.pipeline.selection import all_views
from lfsr_cli.progress import ignore
from lfsr_cli.rig import Rig


def protocol_pipeline(truth: LightField, protocol: Protocol, options: Options) -> Pipeline:
    """The rig is found from the protocol's inputs alone, as it is for a user who has no others."""
    # New views are compared with the real ones, so none may be scaled, warped or cropped.
    options = replace(options, views=protocol.views, max_size=None, align=False, allow_unrelated=True, note=ignore)
    options = replace(options, margin=protocol.margin)
    find_rig = (lambda inputs, _: Rig.ideal(inputs)) if protocol.published else calibrated_rig
    return build_pipeline(grids.thinned(truth, protocol.inputs, protocol.margin), options, all_views, find_rig)


def rebuild(truth: LightField, protocol: Protocol, options: Options) -> LightField:
    """The views as the model gives them, before they are rounded and clipped to a file's range."""
    return protocol_pipeline(truth, protocol, options).stream(exact=True).collect()


def model_psnr(model: Model, field: LightField, protocol: Protocol | None = None) -> float:
    """The protocol's Y PSNR alone, for validation. The model stays on its device and in its mode."""
    protocol, was_training = protocol or Protocol(), model.training
    truth = protocol.truth(field)
    device = next((parameter.device for parameter in model.parameters()), "cpu")
    try:
        result = rebuild(truth, protocol, Options(model=model, device=device, chroma="bicubic"))
    finally:
        model.train(was_training)
    return fmean(view_psnr(result.view(*place), truth.view(*place)) for place in protocol.places)
