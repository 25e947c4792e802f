"""A network as research code has it: a mosaic of 2×2 views in, one of 7×7 out. It imports nothing from lfsr."""

import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self, side=7, width=32):
        super().__init__()
        self.side = side
        self.body = nn.Sequential(nn.Conv2d(4, width, 5, padding=2), nn.ReLU(), nn.Conv2d(width, side**2, 3, padding=1))

    def forward(self, mosaic):  # (B, 1, 2H, 2W) -> (B, 1, 7H, 7W)
        b, h, w, n = len(mosaic), mosaic.shape[2] // 2, mosaic.shape[3] // 2, self.side
        corners = mosaic.view(b, 2, h, 2, w).permute(0, 1, 3, 2, 4).reshape(b, 4, h, w)
        shares = F.interpolate(mosaic.new_ones(4).diag().view(1, 4, 2, 2), n, mode="bilinear", align_corners=True)
        blend = F.conv2d(corners, shares.view(4, n * n, 1, 1).transpose(0, 1))
        views = blend + self.body(16 * (corners - corners.mean(1, keepdim=True))) / 16
        return views.reshape(b, n, n, h, w).permute(0, 1, 3, 2, 4).reshape(b, 1, n * h, n * w)
