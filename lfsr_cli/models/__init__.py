"""Tensors in, tensors out: the networks, the baselines and their checkpoints."""
