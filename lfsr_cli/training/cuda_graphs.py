"""Replaying a training step as one CUDA graph: a small network's kernels take less time to run than to launch."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from lfsr_cli.errors import LfsrError

EAGER_CALLS = 2  # in which cuDNN picks its kernels and the optimisers make their state


@dataclass
class Capture:
    inputs: list[Tensor]  # where the graph reads its batch
    calls: int = 0
    graph: torch.cuda.CUDAGraph | None = None


class GraphedStep:
    """Does what `step(*batch)` does, once for each call, with one graph for each set of shapes.

    The step may neither read from the device nor copy to it, and leaves its results in tensors made beforehand.
    So nothing that a graph allocates outlives its replay, and all graphs can share their memory in any order.
    """

    def __init__(self, step: Callable[..., None]) -> None:
        self.step, self.stream, self.memory = step, torch.cuda.Stream(), torch.cuda.graph_pool_handle()
        self.captures: dict[object, Capture] = {}

    def __call__(self, *batch: Tensor) -> None:
        shapes = tuple((tensor.shape, tensor.dtype) for tensor in batch)
        if shapes not in self.captures:
            self.captures[shapes] = Capture([torch.empty_like(tensor) for tensor in batch])
        capture = self.captures[shapes]
        for kept, tensor in zip(capture.inputs, batch, strict=True):
            kept.copy_(tensor)
        capture.calls += 1
        if capture.calls <= EAGER_CALLS:
            self._warm_up(capture.inputs)
            return
        if capture.graph is None:
            capture.graph = self._record(capture.inputs)
        capture.graph.replay()

    def _warm_up(self, inputs: list[Tensor]) -> None:
        """On the stream that will record, since cuBLAS keeps a workspace for each stream."""
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*capturable=True")
            self.step(*inputs)
        torch.cuda.current_stream().wait_stream(self.stream)

    def _record(self, inputs: list[Tensor]) -> torch.cuda.CUDAGraph:
        """Recording runs nothing."""
        graph = torch.cuda.CUDAGraph()
        try:
            with torch.cuda.graph(graph, pool=self.memory, stream=self.stream, capture_error_mode="thread_local"):
                self.step(*inputs)
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:
            cause = str(error.__context__ or error).splitlines()[0]  # ending a broken capture fails too
            raise LfsrError(f"the step cannot be a CUDA graph ({cause}). Resume with --set capture=false.") from error
        return graph
