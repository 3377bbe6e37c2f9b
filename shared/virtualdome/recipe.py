"""The recipe: everything that decides a dataset, read from TOML or built in Python."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from virtualdome.errors import InputError, reading, unknown
from virtualdome.files import read_text
from virtualdome.rig.camera import Fit

Side = Annotated[int, Meta(ge=8, le=4096)]
Headcount = Annotated[int, Meta(ge=0, le=200)]
Names = Annotated[list[str], Meta(min_length=1)]
GroupName = Annotated[str, Meta(pattern=r"^[a-z0-9_-]{1,40}\Z")]
DEFAULT_INSTANTS, DEFAULT_COUNT = 50, (3, 7)


class Scene(Struct, frozen=True):
    kind: Literal["dome"] = "dome"


class Cameras(Struct, frozen=True):
    calibration: Path | None = None
    select: Names | None = None
    size: tuple[Side, Side] = (388, 288)
    fit: Fit = "crop"
    plates: Path | None = None


class People(Struct, frozen=True):
    body: Literal["free"] = "free"
    count: tuple[Headcount, Headcount] | None = None
    motion: list[Annotated[list[Path], Meta(min_length=1)]] = []
    replay: list[Path] = []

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

    _refuse_unknown_keys(table, Recipe, source)
    if isinstance(people := table.get("people"), dict):  # One file may stand for a list, and one count for a range.
        lists = {
            "motion": [listed(event) for event in listed(people.get("motion", []))],
            "replay": listed(people.get("replay", [])),
        }
        if isinstance(people.get("count"), int):
            lists["count"] = [people["count"]] * 2
        table = table | {"people": people | lists}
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
