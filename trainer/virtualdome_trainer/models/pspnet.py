"""PSPNet (Zhao et al., 2017): a dilated ResNet, and a head that pools it over a pyramid of regions."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from virtualdome.errors import JobError
from virtualdome_trainer.config import Config

BINS = (1, 2, 3, 6)


def resize(maps: Tensor, size: tuple[int, ...]) -> Tensor:
    return functional.interpolate(maps, size, mode="bilinear", align_corners=False)


def _block(inputs: int, outputs: int, kernel: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)
    )


class Backbone(nn.Module):
    """The features of a ResNet's stages 1, 3 and 4: from (N, 3, H, W) sRGB values of 0 to 255, or from so many
    channels that are `encoded` already."""

    def __init__(self, config: Config, pretrained: bool, encoded: int = 0) -> None:
        import timm  # It takes seconds, and the U-Net does without.

        super().__init__()
        shape = {"out_indices": (1, 3, 4), "output_stride": config.stride, "in_chans": encoded or 3}
        try:
            self.net = timm.create_model(config.backbone, pretrained, features_only=True, **shape)
        except Exception as error:  # The hub's client has many kinds of error, and none that they all share.
            raise JobError(f"cannot get the backbone {config.backbone}: {error}") from error
        self.channels: list[int] = self.net.feature_info.channels()
        mean, std = (255 * torch.tensor(self.net.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))
        self.mean, self.std = map(nn.Buffer, (torch.zeros(1), torch.ones(1)) if encoded else (mean, std))

    def forward(self, images: Tensor) -> list[Tensor]:
        return self.net(((images - self.mean) / self.std).contiguous(memory_format=torch.channels_last))


class PyramidHead(nn.Module):
    def __init__(self, channels: list[int], outputs: int, config: Config) -> None:
        super().__init__()
        fine, _, deep = channels
        width, narrow = config.width, config.width // 2
        # Group normalisation, because a batch of one has a single value per channel in the 1x1 bin.
        self.levels = nn.ModuleList(
            nn.Sequential(
                nn.AdaptiveAvgPool2d(bins), nn.Conv2d(deep, width, 1, bias=False), nn.GroupNorm(1, width), nn.ReLU()
            )
            for bins in BINS
        )
        self.fuse = _block(deep + len(BINS) * width, width, 3)
        self.detail = nn.ModuleList(
            [_block(width, narrow, 1), _block(fine, narrow, 1), _block(narrow, narrow, 3)] if config.detail else []
        )
        self.classify = nn.Sequential(nn.Dropout2d(0.1), nn.Conv2d(narrow if config.detail else width, outputs, 1))

    def forward(self, features: list[Tensor]) -> Tensor:
        fine, _, deep = features
        maps = self.fuse(
            torch.cat([deep, *(resize(level(deep), deep.shape[2:]).to(deep.dtype) for level in self.levels)], dim=1)
        )
        if self.detail:
            coarse, skip, merge = self.detail
            maps = merge(resize(coarse(maps), fine.shape[2:]) + skip(fine))
        return self.classify(maps)


class PSPNet(nn.Module):
    def __init__(self, classes: int, config: Config, pretrained: bool, encoded: int = 0) -> None:
        super().__init__()
        self.backbone = Backbone(config, pretrained, encoded)
        self.head = PyramidHead(self.backbone.channels, classes, config)
        narrow = config.width // 2
        auxiliary = [_block(self.backbone.channels[1], narrow, 3), nn.Dropout2d(0.1), nn.Conv2d(narrow, classes, 1)]
        self.auxiliary = nn.Sequential(*auxiliary) if config.auxiliary else None

    def forward(self, images: Tensor) -> list[Tensor]:
        """Logits at the head's own resolution, then the auxiliary head's while training."""
        features = self.backbone(images)
        return [self.head(features), *([self.auxiliary(features[1])] if self.training and self.auxiliary else [])]
