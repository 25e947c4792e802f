"""How much work a device takes in one call."""

import torch

GPU_BYTES = 400  # of all its memory, for each plane of each pixel that is matched; about a third of that is needed


def gpu_memory(device: torch.device) -> int:
    """All of it, in bytes, and not what is free: a picture should not depend on what else is running."""
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory
    return torch.mps.recommended_max_memory() if device.type == "mps" else 0


def largest_volume(device: torch.device, on_cpu: int) -> int:
    """The planes × pixels to match at once. A CPU is fastest with what fits its cache, and a GPU with few launches."""
    return max(on_cpu, gpu_memory(device) // GPU_BYTES)
