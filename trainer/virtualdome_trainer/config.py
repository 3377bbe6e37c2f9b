"""Training settings: named presets, with overrides."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from virtualdome.errors import InputError, unknown

Count = Annotated[int, Meta(ge=1)]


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
    optimiser: Literal["sgd", "adamw"] = "sgd"
    rate: Annotated[float, Meta(gt=0)] = 0.01  # of the backbone
    head_rate: Annotated[float, Meta(gt=0)] = 10.0  # new layers learn this many times faster
    decay: Annotated[float, Meta(ge=0)] = 1e-4
    seed: Annotated[int, Meta(ge=0)] = 0


_ADAMW: dict[str, Any] = {"optimiser": "adamw", "rate": 6e-4, "head_rate": 4.0, "decay": 0.02, "detail": True}
PRESETS = {
    "cpu": Config(
        "resnet18.a1_in1k", stride=16, width=96, auxiliary=0, crop=192, zoom=(0.7, 1.6), batch=8, steps=3000, **_ADAMW
    ),
    "gpu": Config(width=256, steps=20_000, **_ADAMW),
    "paper": Config(),
}


def configure(preset: str, overrides: Mapping[str, Any]) -> Config:
    if preset not in PRESETS:
        raise InputError("--preset", unknown("preset", preset, PRESETS))
    for key in overrides:
        if key not in Config.__struct_fields__:
            raise InputError("--set", unknown("setting", key, Config.__struct_fields__))
    try:
        return msgspec.convert(msgspec.structs.asdict(PRESETS[preset]) | dict(overrides), Config, strict=False)
    except msgspec.ValidationError as error:
        raise InputError("--set", str(error).replace("`$.", "`")) from error
