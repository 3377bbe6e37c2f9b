"""A motion file, with what the user may need to say about it."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from virtualdome.axes import Up


class Source(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    file: Path
    unit: Annotated[float, Meta(gt=0, le=1000)] | None = None  # metres
    up: Up | None = None
    floor: Annotated[float, Meta(ge=-1e9, le=1e9)] | None = None  # its height along `up`, in the file's unit
    skeleton: str | list[str] | None = None  # for a plain array: a known skeleton's name, or the joints' names
    fps: Annotated[float, Meta(gt=0, le=10000)] | None = None
