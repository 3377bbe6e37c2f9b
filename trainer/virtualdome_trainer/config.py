"""Training settings: named presets, with overrides."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from virtualdome.errors import unknown

Count = Annotated[int, Meta(ge=1)]
Weight = Annotated[float, Meta(ge=0, le=1000)]
Share = Annotated[float, Meta(ge=0, le=1)]


class Config(msgspec.Struct, frozen=True):
    """The defaults are PSPNet's published settings."""

    backbone: Annotated[str, Meta(pattern=r"^\w*resne\w+(\.\w+)?\Z")] = "resnet50.a1_in1k"  # a ResNet in timm
    pretrained: bool = True
    stride: Literal[8, 16, 32] = 8  # of the backbone's output
    width: Annotated[int, Meta(ge=8, le=2048)] = 512  # channels of each pyramid level, and of the head
    detail: bool = False  # whether the head also reads the backbone's features at stride 4
    auxiliary: Annotated[float, Meta(ge=0)] = 0.4  # the weight of the loss on stage 3
    crop: Annotated[int, Meta(ge=32, le=2048)] = 288  # pixels
    zoom: tuple[Annotated[float, Meta(gt=0)], Annotated[float, Meta(gt=0)]] = (0.5, 2.0)
    batch: Count = 16  # per process
    steps: Count = 100_000
    optimiser: Literal["sgd", "adam", "adamw"] = "sgd"
    rate: Annotated[float, Meta(gt=0)] = 0.01  # of the backbone
    head_rate: Annotated[float, Meta(gt=0)] = 10.0  # new layers learn this many times faster
    decay: Annotated[float, Meta(ge=0)] = 1e-4
    seed: Annotated[int, Meta(ge=0)] = 0
    # The rest is for gss and dss.
    network: Literal["unet", "psp"] = "unet"
    channels: Annotated[int, Meta(ge=4, le=256)] = 64  # of the U-Net's first level
    input: Literal["auto", "depth", "rgb", "both"] = "auto"
    side: Annotated[int, Meta(ge=16, le=2048)] = 240  # pixels; larger images are shrunk to this shorter side
    lambdas: tuple[Weight, Weight, Weight] = (0.5, 0.5, 0.5)  # of an absent group, a hidden one, and hidden background
    balance: Share = 0.0  # a pixel's weight is its visible class's frequency to the power of minus this
    noisy: Share = 0.0  # the share of exact depth images that are given a sensor's faults
    layer_depth: Weight = 0.0  # the weight of the head that predicts each layer's depth
    holdout: Annotated[float, Meta(ge=0, lt=1)] = 0.05  # the share of a dataset's last instants kept for `evaluate`


LAYERED_KEYS = Config.__struct_fields__[Config.__struct_fields__.index("network") :]
_ADAMW: dict[str, Any] = {"optimiser": "adamw", "rate": 6e-4, "head_rate": 4.0, "decay": 0.02, "detail": True}
PRESETS = {
    "cpu": Config(
        "resnet18.a1_in1k", stride=16, width=96, auxiliary=0, crop=192, zoom=(0.7, 1.6), batch=8, steps=3000, **_ADAMW
    ),
    "gpu": Config(width=256, steps=20_000, **_ADAMW),
    "paper": Config(),
}
_LAYERED: dict[str, Any] = {"rate": 5e-4, "zoom": (1.0, 1.3), "balance": 0.3, "noisy": 0.25, "lambdas": (1, 1.5, 0.5)}
LAYERED_PRESETS = {
    "cpu": replace(PRESETS["cpu"], channels=32, side=120, steps=20_000, **_LAYERED),
    "gpu": replace(PRESETS["gpu"], steps=60_000, **_LAYERED),
    "paper": Config(zoom=(1.0, 1.0), batch=12, optimiser="adam", rate=5e-4, head_rate=1.0),
}


def overridden(config: Config, overrides: Mapping[str, Any]) -> Config:
    for key in overrides:
        if key not in Config.__struct_fields__:
            raise ValueError(unknown("setting", key, Config.__struct_fields__))
    try:
        return msgspec.convert(msgspec.structs.asdict(config) | dict(overrides), Config, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(str(error).replace("`$.", "`")) from error
