"""Count the tensor operations of an upscale from 2×2 to 7×7, and the times that the host waits for the GPU.

    python benchmarks/launches.py [MODEL...] [--size 512x512]... [--device cuda] [--pair]

Without a GPU, the CPU matches and torch's meta device renders, both as one of 80 GB would. The latter has no autocast,
so its casts are not counted. With --pair, the upscale is from 1×2 to 1×7.
"""

import argparse
from collections import Counter, deque
from dataclasses import replace
from unittest.mock import patch

import cv2
import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from lfsr_cli import Engine, LightField
from lfsr_cli.commands.printing import print_table
from lfsr_cli.ops import sampling
from lfsr_cli.pipeline.grids import PAPERS_GRID, viewpoints_of
from lfsr_cli.rig import Rig
from lfsr_cli.scenes import generate_light_field
from lfsr_cli.synthesis import render_views
from lfsr_cli.synthesis.cell import PreparedCell

SIZES = ["512x512", "1920x1080"]
META_MEMORY = 80 * 2**30
LARGEST_GENERATED = 640  # larger views are scaled up, which is many times as quick
# The host must know what these give, or how large it is.
READS = {"_local_scalar_dense", "nonzero", "masked_select", "equal", "_unique2", "unique_dim", "bincount"}
HOST_METHODS = {"tolist", "numpy"}  # which reach no dispatcher on a CPU
COMPOSITE = torch.DispatchKey.CompositeImplicitAutograd
NO_KERNEL = {"empty", "empty_like", "empty_strided", "new_empty", "_unsafe_view", "promote_types"}


class Launches(TorchDispatchMode):
    """Within this, operations that would launch a kernel, reads by the host and uploads are counted by name."""

    def __init__(self):
        super().__init__()
        self.operations, self.reads, self.uploads = Counter(), Counter(), Counter()
        self._methods = _HostMethods(self.reads)

    def __enter__(self):
        self._methods.__enter__()
        return super().__enter__()

    def __exit__(self, *exception):
        super().__exit__(*exception)
        self._methods.__exit__(*exception)

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        if function.namespace != "aten":
            return function(*args, **(kwargs or {}))
        if not torch._C._dispatch_has_kernel_for_dispatch_key(function.name(), COMPOSITE):
            self.count(function, args)
            return function(*args, **(kwargs or {}))
        TorchDispatchMode.__enter__(self)  # in inference mode, an operation that is made of others arrives whole
        try:
            return function._op_dk(COMPOSITE, *args, **(kwargs or {}))
        finally:
            TorchDispatchMode.__exit__(self, None, None, None)

    def count(self, operation, arguments):
        name = operation.overloadpacket.__name__
        by_mask = name == "index" and any(index is not None and index.dtype == torch.bool for index in arguments[1])
        if name in READS or by_mask:
            self.reads[name] += 1
        elif name == "lift_fresh":
            self.uploads[name] += 1
        elif not operation.is_view and name not in NO_KERNEL:
            self.operations[name] += 1


class _HostMethods(TorchFunctionMode):
    def __init__(self, reads):
        super().__init__()
        self.reads = reads

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if (name := getattr(function, "__name__", "")) in HOST_METHODS:
            self.reads[name] += 1
        return function(*args, **(kwargs or {}))


class _MetaValues(TorchFunctionMode):
    """Lets the host read the meta device: a tensor that was uploaded has its values, and any other has ones."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name = getattr(function, "__name__", "")
        if name in ("cpu", "tolist", "item", "__float__", "__int__", "__bool__") and args[0].is_meta:
            ones = torch.from_numpy(np.ones(args[0].shape, str(args[0].dtype).removeprefix("torch.")))
            args = getattr(args[0], "uploaded", ones), *args[1:]
        result = function(*args, **(kwargs or {}))
        if name == "to" and args[0].is_cpu and result.is_meta:
            result.uploaded = args[0]
        return result


def corners_of(size: str) -> LightField:
    """Four colour views of a generated scene, of a size such as 1920x1080."""
    width, height = map(int, size.split("x"))
    shrink = max(1, width / LARGEST_GENERATED)
    views = generate_light_field((2, 2), (round(height / shrink), round(width / shrink)))[0].array()
    return LightField.from_array(np.array([[cv2.resize(view, (width, height)) for view in row] for row in views]))


def launches(model: str, corners: LightField, device: str) -> Launches:
    rig, prepared = Rig.ideal(corners), {}
    engine = Engine.load(model, device="cpu" if device == "meta" else device)
    with _MetaValues(), Launches() as counted:
        if device == "meta":  # matching decides by values, so it runs on the CPU as it would on that GPU
            with (
                patch("lfsr_cli.ops.memory.gpu_memory", lambda _: META_MEMORY),
                patch.object(sampling, "OPENCV_DEVICE"),
            ):
                prepared[0, 0] = cell = PreparedCell(corners, rig.cell(0, 0), engine)
            before = counted.operations.copy()
            engine = replace(engine, model=engine.model.to(device), device=torch.device(device)).sized_for(META_MEMORY)
            vars(cell).update(tree_map_only(torch.Tensor, lambda tensor: tensor.to(device), vars(cell)), engine=engine)
            counted.operations = before
        deque(
            render_views(rig, viewpoints_of(PAPERS_GRID if corners.grid[0] > 1 else (1, 7)), engine, prepared=prepared),
            maxlen=0,
        )
    return counted


def report(models: list[str], sizes: list[str], device: str, pair: bool = False) -> None:
    rows = []
    for size in sizes:
        corners = corners_of(size).select([0] if pair else [0, 1], [0, 1])
        for model in models:
            counted = launches(model, corners, device)
            rows.append([model, size, *(f"{kind.total():,}" for kind in (counted.operations, counted.reads))])
    print_table(["model", "views", "operations", "host reads"], rows, text_columns=2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", default=["sweep"], metavar="MODEL")
    parser.add_argument("--size", action="append", metavar="WxH")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "meta")
    parser.add_argument("--pair", action="store_true")
    arguments = parser.parse_args()
    report(arguments.models, arguments.size or SIZES, arguments.device, arguments.pair)
