"""The papers' lesson, eased so that qeg learns something in minutes. The network itself stays the paper's."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from lfsr_cli.errors import LfsrError
from lfsr_cli.models.interface import Model
from lfsr_cli.models.qeg import Block, Fusion, Group, Qeg
from lfsr_cli.training.lesson import Batch
from lfsr_cli.training.views import Views

NEIGHBOURHOOD = 0.25  # views this close, as a share of the grid's side, learn from each other's errors
BRIGHT_EVERY = 8  # patches


class Growing(Views):
    """Blocks start as the identity, and each is skipped until its step in `wake_at`: most steps cost a fifth."""

    def __init__(self, model: Model, *, wake_at: Sequence[int], **settings: Any) -> None:
        super().__init__(model, **settings)
        self.blocks = [module for module in model.modules() if isinstance(module, Block)]
        if not isinstance(model, Qeg) or len(wake_at) != len(self.blocks):
            raise LfsrError("the growing lesson needs qeg, and one step in wake_at for each of its 8 blocks.")
        self.wake_at, self.static = wake_at, not any(wake_at)
        self.first_kernels = [weight for name, weight in model.named_parameters() if "init_conv" in name]
        start_as_identity(model)
        # The mean of a small patch says little of a whole view's, so attention waits for the last block.
        self.attention = [weight for name, weight in model.named_parameters() if "ChannelAttention" in name]
        self.attention_wakes = False
        for weight in self.attention:
            weight.register_hook(lambda gradient: gradient * self.attention_wakes)
        nearness = (-((torch.cdist(self.positions, self.positions) / NEIGHBOURHOOD) ** 2) / 2).exp()
        self.kinship = nn.Buffer(nearness / nearness.sum(1).mean(), persistent=False)  # a name in stored states
        if self.target_count < len(self.task.new):
            model.get_parameter("UpSample.2.weight").register_hook(self._share_among_views)

    def _share_among_views(self, gradient: Tensor) -> Tensor:
        """Each view has its own kernel, which would otherwise learn only in the few steps that score that view."""
        return (self.kinship @ gradient.reshape(-1, self.task.views, gradient.shape[1])).view_as(gradient)

    def batch(self, step: int) -> Batch:
        self.step, self.attention_wakes = step, step >= max(self.wake_at)
        corners, views, truth = super().batch(step)
        # Zero padding puts a false edge around a bright patch. It must be learnt, but it fills a small one.
        numbers = torch.arange(step * len(corners), (step + 1) * len(corners), device=corners.device)
        level = corners.mean((1, 2, 3), keepdim=True) * (numbers % BRIGHT_EVERY > 0)[:, None, None, None]
        return corners - level, views, truth - level

    def forward(self, *batch: Tensor) -> Tensor:
        with torch.no_grad():  # with no biases, only kernels that sum to zero can ignore brightness
            for kernel in self.first_kernels:
                kernel.sub_(kernel.mean((1, 2, 3), keepdim=True))
        for block, wake_at in zip(self.blocks, self.wake_at, strict=True):
            # A block that --start-from has filled is no identity, and cannot be skipped.
            block.asleep = self.step < wake_at and not block.get_parameter("RB.14.weight").any()
        try:
            return super().forward(*batch)
        finally:
            for block in self.blocks:
                block.asleep = False


@torch.no_grad()
def start_as_identity(model: Qeg) -> None:
    """Keep the signal's size from layer to layer, make blocks and groups pass it on, and zero the residual."""
    for module in model.modules():
        if isinstance(module, nn.Conv2d):
            nn.init.kaiming_normal_(module.weight, 0.5)
    for module in model.modules():
        if isinstance(module, Block):
            nn.init.dirac_(module.conv_1.weight)
            nn.init.dirac_(module.conv_2.weight)
            module.get_parameter("RB.14.weight").zero_()
        if isinstance(module, Fusion) and module.ChannelAttention is not None:
            for parameter in module.ChannelAttention[3].parameters():
                parameter.zero_()  # every gate is then a half
        if isinstance(module, Group):
            outputs = module.fuse.out_channels
            module.fuse.weight.zero_()[:, -outputs:, 0, 0] = 2 * torch.eye(outputs)
    model.get_parameter("UpSample.6.weight").zero_()
