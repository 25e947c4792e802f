"""What the training loop needs to know of a model."""

from abc import ABC, abstractmethod

from torch import Tensor, nn

Batch = tuple[Tensor, ...]


class Lesson(nn.Module, ABC):
    """A source of examples and a loss, built as `Lesson(model, seed=..., rank=..., **recipe["lesson"])`.

    The loop trains those of its parameters that require a gradient.
    """

    data: list[str]  # what the examples are made of, for the checkpoint
    # Whether `forward` launches the same kernels for every batch of the same shapes, reads nothing from the device and
    # copies nothing to it. On CUDA its Python then runs only a few times, and a graph is replayed in its place.
    static = False

    @abstractmethod
    def batch(self, step: int) -> Batch:
        """The examples of a step. They depend on the seed, the rank and the step alone, so a run resumes exactly.

        They may lie on the host or on the model's device.
        """

    @abstractmethod
    def forward(self, *batch: Tensor) -> Tensor:
        """The scalar loss. The loop calls it under autocast, with the batch on the model's device."""
