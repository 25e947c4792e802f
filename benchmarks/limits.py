"""How near each stage of `sweep` comes to this machine's own limits of arithmetic and memory.

python benchmarks/limits.py [INPUT]

A stage's floor is the time that its convolutions and matrix products would take at the best rate measured here, plus
the time to read and write each other operation's tensors once at the measured bandwidth.
"""

import sys
from collections.abc import Callable
from time import perf_counter
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import flop_registry

import lfsr_cli as lfsr
from lfsr_cli.allocator import keep_freed_memory
from lfsr_cli.cameras import Cameras
from lfsr_cli.commands.printing import print_table
from lfsr_cli.models.precision import autocast, compute_type
from lfsr_cli.models.registry import load_model
from lfsr_cli.ops.tiling import Window
from lfsr_cli.pipeline.selection import corners_if_dense
from lfsr_cli.scenes import generate_light_field
from lfsr_cli.synthesis.colour import to_planes


class Work(TorchDispatchMode):
    flops = moved = 0

    def __torch_dispatch__(self, operation: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        result = operation(*arguments, **(keywords or {}))
        if count := flop_registry.get(operation.overloadpacket):
            self.flops += count(*arguments, **(keywords or {}), out_val=result)
        elif not operation.is_view:
            tensors = [leaf for leaf in tree_leaves((arguments, result)) if isinstance(leaf, torch.Tensor)]
            self.moved += sum(min(tensor.nbytes, tensor.untyped_storage().nbytes()) for tensor in tensors)
        return result


def fastest(job: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = perf_counter()
        job()
        times.append(perf_counter() - start)
    return min(times)


@torch.no_grad()
def main() -> None:
    keep_freed_memory()
    matrix, block = torch.rand(2048, 2048).to(compute_type("cpu")), torch.rand(3, 2**20)
    flop_rate = 2 * 2048**3 / fastest(lambda: matrix @ matrix, 8)
    bandwidth = block.nbytes / fastest(lambda: torch.add(block[0], block[1], out=block[2]), 50)
    print(f"{flop_rate / 1e9:.0f} GFLOP/s in {matrix.dtype}; {bandwidth / 1e9:.0f} GB/s on 4 MiB tensors")

    scene = lfsr.read(sys.argv[1]) if sys.argv[1:] else generate_light_field((2, 2), (512, 512))[0]
    field = corners_if_dense(scene, lfsr.Options()).inputs
    window = Window(0, 0, *(side - side % 8 for side in field.size))
    planes = window.crop(torch.stack([to_planes(view) for view in torch.from_numpy(field.array()).flatten(0, 1)]))
    luma, chroma = planes[:, 0].contiguous(), planes[:, 1:].contiguous()
    model, centre, rows = load_model("sweep"), torch.tensor([[0.5, 0.5]]), []
    with autocast("cpu"):
        state = model.prepare(luma, Cameras.square())
        follow = model.render(state, centre, window).follow
        stages = {
            "match": lambda: model.prepare(luma, Cameras.square()),
            "render, one view": lambda: model.render(state, centre, window),
            "chroma, one view": lambda: follow(chroma, model.chroma_sampling),
        }
        for name, job in stages.items():
            seconds = fastest(job, 4)
            with Work() as work:
                job()
            floor = work.flops / flop_rate + work.moved / bandwidth
            figures = work.flops / 1e9, work.moved / 1e9, 1000 * floor, 1000 * seconds, seconds / floor
            rows.append([name, *(f"{figure:.1f}" for figure in figures)])
    print_table(["stage", "GFLOP", "GB", "floor, ms", "measured, ms", "ratio"], rows)


if __name__ == "__main__":
    main()
