"""Counts the tensor operations of an upscale, and the times that the host would wait for a GPU. It needs no GPU.

python benchmarks/launches.py [MODEL...]
"""

from collections import Counter

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

# The host must know what these give, or how large it is.
READS = {"_local_scalar_dense", "nonzero", "masked_select", "equal", "_unique2", "unique_dim", "bincount"}
HOST_METHODS = {"tolist", "numpy"}  # which reach no dispatcher on a CPU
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
        # In inference mode, operations that are made of others arrive whole.
        TorchDispatchMode.__enter__(self)
        try:
            result = function.decompose(*args, **(kwargs or {}))
        finally:
            TorchDispatchMode.__exit__(self, None, None, None)
        if result is not NotImplemented:
            return result
        name = function.overloadpacket.__name__
        by_mask = name == "index" and any(index is not None and index.dtype == torch.bool for index in args[1])
        if name in READS or by_mask:
            self.reads[name] += 1
        elif name == "lift_fresh":
            self.uploads[name] += 1
        elif not function.is_view and name not in NO_KERNEL:
            self.operations[name] += 1
        return function(*args, **(kwargs or {}))


class _HostMethods(TorchFunctionMode):
    def __init__(self, reads):
        super().__init__()
        self.reads = reads

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if (name := getattr(function, "__name__", "")) in HOST_METHODS:
            self.reads[name] += 1
        return function(*args, **(kwargs or {}))
