"""The recipe: everything that decides a dataset, read from TOML or built in Python."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from virtualdome.axes import Up
from virtualdome.errors import InputError, reading, unknown
from virtualdome.files import read_text
from virtualdome.motion.source import Source
from virtualdome.rig.camera import Fit

Side = Annotated[int, Meta(ge=8, le=4096)]
Headcount = Annotated[int, Meta(ge=0, le=200)]
Names = Annotated[list[str], Meta(min_length=1)]
GroupName = Annotated[str, Meta(pattern=r"^[a-z0-9_-]{1,40}\Z")]
Metres = Annotated[float, Meta(ge=-100, le=100)]
DEFAULT_INSTANTS, DEFAULT_COUNT, DOME_SIZE = 50, (3, 7), (388, 288)


class Proxy(Struct, frozen=True, forbid_unknown_fields=True):
    """Rough geometry for something in a real room."""

    label: GroupName = field(name="class")
    box: tuple[tuple[Metres, Metres, Metres], tuple[Metres, Metres, Metres]] | None = None
    yaw: Annotated[float, Meta(ge=-360, le=360)] = 0.0
    file: Path | None = None

    def __post_init__(self) -> None:
        if (self.box is None) == (self.file is None):
            raise ValueError("a proxy needs either `box` or `file`")


class Scene(Struct, frozen=True):
    kind: Literal["dome", "plates"] | None = None
    floor: Annotated[list[tuple[Metres, Metres]], Meta(min_length=3, max_length=200)] | None = None
    proxies: Annotated[list[Proxy], Meta(max_length=200)] = []
    occluders: Path | None = None


class Cameras(Struct, frozen=True):
    calibration: Path | None = None
    select: Names | None = None
    size: tuple[Side, Side] | None = None
    fit: Fit = "crop"
    plates: Path | None = None
    resolution: tuple[Annotated[int, Meta(ge=1)], Annotated[int, Meta(ge=1)]] | None = None
    unit: Annotated[float, Meta(gt=0, le=1e6)] | None = None
    up: Up | None = None
    floor: Annotated[float, Meta(ge=-1e9, le=1e9)] | None = None


class Variation(Struct, frozen=True):
    enabled: bool = True
    light: tuple[float, float] = (0.0, 0.35)
    exposure: tuple[float, float] = (-0.2, 0.2)
    white_balance: tuple[float, float] = (-0.05, 0.05)
    blur: tuple[float, float] = (0.0, 0.6)
    noise: tuple[float, float] = (0.0, 2.0)
    compression: tuple[int, int] = (80, 100)

    def __post_init__(self) -> None:
        limits = {"light": (0, 1), "exposure": (-6, 6), "white_balance": (-2, 2), "blur": (0, 20), "noise": (0, 100)}
        for name, (least, most) in (limits | {"compression": (1, 100)}).items():
            if not least <= getattr(self, name)[0] <= getattr(self, name)[1] <= most:
                raise ValueError(f"`{name}` is [least, most], between {least} and {most}")


class People(Struct, frozen=True):
    body: Path | None = None  # the free body
    uv: Path | None = None
    count: tuple[Headcount, Headcount] | None = None
    motion: list[Annotated[list[Source], Meta(min_length=1)]] = []
    replay: list[Source] = []
    wardrobe: list[Path] = []
    wardrobe_share: Annotated[float, Meta(ge=0, le=1)] = 0.5

    def __post_init__(self) -> None:
        if self.replay and (self.motion or self.count is not None):
            raise ValueError("`replay` takes the place of `count` and `motion`; remove one or the other")
        if self.range[0] > self.range[1]:
            raise ValueError("`count` is [fewest, most]")

    @property
    def range(self) -> tuple[int, int]:
        return self.count or DEFAULT_COUNT


class Render(Struct, frozen=True):
    engine: Literal["fast", "cycles", "none"] = "fast"
    samples: Annotated[int, Meta(ge=1, le=65536)] = 16
    device: Literal["cpu", "cuda", "optix", "hip", "metal", "oneapi"] = "cpu"


class Labels(Struct, frozen=True):
    groups: Annotated[dict[GroupName, Names], Meta(min_length=1)] | None = None
    depth_unit: Annotated[float, Meta(gt=0, le=0.01)] | None = None


class Recipe(Struct, frozen=True):
    seed: Annotated[int, Meta(ge=0)] = 0
    instants: Annotated[int, Meta(ge=1, le=1_000_000)] | None = None
    scene: Scene = field(default_factory=Scene)
    cameras: Cameras = field(default_factory=Cameras)
    people: People = field(default_factory=People)
    render: Render = field(default_factory=Render)
    variation: Variation = field(default_factory=Variation)
    labels: Labels = field(default_factory=Labels)


def read_recipe(path: Path) -> Recipe:
    with reading(path):
        table = tomllib.loads(read_text(path, limit_mb=1))
    return make_recipe(table, path.parent, path)


def make_recipe(table: dict[str, Any], folder: Path = Path(), source: Path | str = "recipe") -> Recipe:
    """A checked recipe from a TOML file's tables. Paths are relative to `folder`, and errors name `source`."""

    def locate(_: type, value: object) -> Path:
        if not isinstance(value, str | Path) or not str(value):
            raise TypeError("Expected a path")
        return (folder / Path(value).expanduser()).resolve()

    def listed(value: Any) -> list[Any]:
        return value if isinstance(value, list) else [value]

    def sources(event: Any) -> list[Any]:
        entries = [entry if isinstance(entry, dict) else {"file": entry} for entry in listed(event)]
        for entry in entries:
            _refuse_unknown_keys(entry, Source, source)
        return entries

    _refuse_unknown_keys(table, Recipe, source)
    if isinstance(
        people := table.get("people"), dict
    ):  # A file may stand for a list or a table, and a count for a range.
        spelt_out = {
            "motion": [sources(event) for event in listed(people.get("motion", []))],
            "replay": sources(people.get("replay", [])),
            "wardrobe": listed(people.get("wardrobe", [])),
            "count": [people["count"]] * 2 if isinstance(people.get("count"), int) else people.get("count"),
            "body": None if people.get("body") == "free" else people.get("body"),
        }
        table = table | {"people": people | spelt_out}
    try:
        return msgspec.convert(table, Recipe, dec_hook=locate)
    except msgspec.ValidationError as error:
        raise InputError(source, str(error).replace("`$.", "`")) from error


def _keys(kind: type[Struct], prefix: str = "") -> list[str]:
    fields = msgspec.structs.fields(kind)
    tables = [own for own in fields if isinstance(own.type, type) and issubclass(own.type, Struct)]
    return [prefix + own.name for own in fields] + [key for own in tables for key in _keys(own.type, f"{own.name}.")]


def _refuse_unknown_keys(table: dict[str, Any], kind: type[Struct], source: Path | str) -> None:
    known = _keys(kind)
    given = [*table, *(f"{name}.{key}" for name, inner in table.items() if isinstance(inner, dict) for key in inner)]
    for key in given:
        if key not in known:
            misplaced = [name for name in known if name.rpartition(".")[2] == key.rpartition(".")[2]]
            raise InputError(source, unknown("key", key, misplaced or known))
