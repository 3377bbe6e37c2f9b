"""What the layered models are shown. It has no weights."""

import torch
from torch import Tensor
from torch.nn import functional

CHANNELS = {"rgb": 3, "depth": 8, "both": 11}
FOCAL = 1.15  # in image heights, as in a common depth camera; the input's own is not known
TYPICAL = 2.5  # metres


def log_depth(depth: Tensor) -> Tensor:
    """0 at a typical depth, and at holes."""
    return torch.where(depth > 0, depth / TYPICAL, 1).log()


def encode(images: Tensor) -> Tensor:
    """From (N, C, H, W) with sRGB values, or depth in metres, or both in that order."""
    images = images.float()
    colour = [images[:, :3] / 64 - 2] if images.shape[1] >= 3 else []
    return torch.cat(colour + (_geometry(images[:, -1:]) if images.shape[1] != 3 else []), dim=1)


def _geometry(depth: Tensor) -> list[Tensor]:
    """Depth, holes, position, normals and steps: instance normalisation would lose these from the depth alone."""
    height, width = depth.shape[2:]
    known, logs, focal = depth > 0, log_depth(depth), FOCAL * min(height, width)
    u = (torch.arange(width, device=depth.device) - (width - 1) / 2) / focal
    v = ((torch.arange(height, device=depth.device) - (height - 1) / 2) / focal)[:, None]
    across = functional.pad(logs.diff(dim=3) * (known[..., 1:] & known[..., :-1]), (0, 1))
    down = functional.pad(logs.diff(dim=2) * (known[:, :, 1:] & known[:, :, :-1]), (0, 0, 0, 1))
    normal = torch.cat([focal * across, focal * down, -1 - focal * (u * across + v * down)], dim=1)
    normal = normal * known * normal.square().sum(1, keepdim=True).clamp(min=1e-6).rsqrt()
    near = (depth / TYPICAL).clamp(max=8)
    return [2 * logs, (~known).float(), 3 * u * near, 3 * v * near, 2 * normal, (10 * (across + down)).tanh()]
