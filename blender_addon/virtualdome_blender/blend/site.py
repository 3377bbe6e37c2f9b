"""Surveying a .blend for a job."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from msgspec.structs import replace

from virtualdome.classes import UNKNOWN, UNLABELLED
from virtualdome.errors import reading
from virtualdome.location import Take
from virtualdome.props import Props, Thing
from virtualdome.recipe import Recipe, over, with_values
from virtualdome.rendering.inputs import rig_of
from virtualdome.rendering.site import Site, selected
from virtualdome.rig.camera import Camera
from virtualdome.sets import Set
from virtualdome.sets.found import around, catcher_of, floor_level, floor_outline, glances, space_of
from virtualdome.shading.stage import Stage
from virtualdome.surface import patch
from virtualdome.tracing.view import View
from virtualdome_blender.blend.changes import animated, with_dependants
from virtualdome_blender.blend.evaluation import reading_scene
from virtualdome_blender.blend.faithful import doubts, hindrances
from virtualdome_blender.blend.gathering import Gathered, Gatherer, people_of
from virtualdome_blender.blend.rules import Rules, find
from virtualdome_blender.blend.shoot import Shoot, open_file, scene_identity
from virtualdome_blender.blend.stage import BlendStage
from virtualdome_blender.cameras import render_size, scene_cameras
from virtualdome_blender.people.characters import actor_of
from virtualdome_blender.sets import has_dome
from virtualdome_blender.tables import tables_of_scene


@dataclass(eq=False)
class Blend:
    """A worker that unpickles it opens the file for itself."""

    name: str
    file: Path
    recipe: Recipe
    people: list[str]  # those that the survey met, so that each keeps one id
    things: list[Thing]

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "shoot"}

    @cached_property
    def shoot(self) -> Shoot:
        return Shoot(open_file(self.file), self.recipe)

    def fixtures(self) -> Props:
        return self.shoot.fixed.props()

    def take(self, instant: int) -> Take:
        fixed, moving = self.shoot.fixed, self.shoot.moving(instant)
        return Take(moving.cameras, moving.props(self.things), people_of([fixed, moving], self.people))

    def open_stage(self) -> Stage:
        return BlendStage(self.shoot, self.recipe.render.device)


@dataclass(eq=False)
class Still:
    """The artist's own scene at its current frame, for labels alone."""

    found: Gathered
    name: str = field(default="", init=False)

    def fixtures(self) -> Props:
        return self.found.props()

    def take(self, instant: int) -> Take:
        return Take(people=people_of([self.found]))

    def open_stage(self) -> Stage:
        raise RuntimeError("The artist's own scene is never path traced")


def open_site(recipe: Recipe, file: Path, source: Path | str) -> Site:
    """This opens the file in place of whatever is open."""
    scene = open_file(file)
    if recipe.stated is not None:
        stored = tables_of_scene(scene) if scene.virtualdome.use_scene else {}
        if not scene.virtualdome.is_property_set("instants"):  # What the artist never set is left to the recipe.
            stored.pop("instants", None)
        if stored and (recipe.variation.draws or not scene.virtualdome.is_property_set("time")):
            del stored["scene"]["time"]
        recipe = over(recipe, stored, source)
    name = scene_identity(scene)
    with reading(source):
        recipe = _with_defaults(recipe, scene, source)
        if not recipe.render.engine:
            characters = [find("object", own) for own in recipe.people.characters]
            doubt = (
                "things vary"
                if recipe.variation.draws
                else next(doubts(scene, with_dependants(animated()), characters), None)
            )
            recipe = with_values(recipe, render={"engine": "cycles" if doubt else "fast"})
            if doubt:
                print(f"note: Cycles makes the colour, as {doubt}", file=sys.stderr)
        shoot = Shoot(scene, recipe)
        _require_still(shoot, recipe)
        if not recipe.instants and recipe.scene.time == "timeline" and shoot.is_animated and not recipe.people.replay:
            recipe = replace(recipe, instants=len(shoot.frames))
        fixed, moving = shoot.fixed, shoot.surveyed()
        people = sorted({own for part in (fixed, *moving) for own in part.people})
        things = list({thing.name: thing for part in moving for thing in part.things()}.values())
        location = Blend(name, file, recipe, people, things)
        location.shoot = shoot
        can_appear = any(
            own.type != "ARMATURE" and not own.find_armature() and own not in shoot.cameras for own in shoot.movers
        )
        site = _site(recipe, scene, location, shoot.gatherer, fixed, moving, can_appear, source)
    if site.unlabelled:
        more = f", and {len(site.unlabelled) - 8} more" * (len(site.unlabelled) > 8)
        print(f"note: unlabelled: {', '.join(site.unlabelled[:8])}{more}", file=sys.stderr)
    for image in bpy.data.images:
        if (
            image.users
            and image.source == "FILE"
            and not image.packed_file
            and not Path(image.filepath_from_user()).exists()
        ):
            print(f"note: missing texture: {image.filepath}", file=sys.stderr)
    return site


def still_site(recipe: Recipe, scene: Any) -> Site:
    """Of the open scene, which stays as it is."""
    with reading(scene.name):
        recipe = with_values(_with_defaults(recipe, scene, scene.name), render={"engine": "none"})
        names = [] if recipe.cameras.calibration else recipe.cameras.select or []
        gatherer = Gatherer(scene, Rules(recipe.labels), coloured=False)
        with reading_scene(scene) as reader:
            found = gatherer.gather(reader, cameras=[scene.objects[name] for name in names])
        return _site(recipe, scene, Still(found), gatherer, found, [], False, scene.name)


def _with_defaults(recipe: Recipe, scene: Any, source: Path | str) -> Recipe:
    own, people, time = recipe.cameras, recipe.people, recipe.scene.time
    if time == "timeline" and recipe.variation.draws:
        raise ValueError('objects, materials and lights vary only with scene.time = "draws"')
    select, size = own.select, own.size
    if not own.calibration:
        for name in select or ():
            if find("object", name).type != "CAMERA" or name not in scene.objects:
                raise ValueError(f"cameras.select: {name!r} is not a camera of the scene")
        select, size = (
            list(dict.fromkeys(select or [camera.name for camera in scene_cameras(scene)])),
            size or render_size(scene),
        )
        if not select:
            raise ValueError("the scene has no camera that is enabled in renders; add one, or import a rig")
        if not 8 <= min(size) <= max(size) <= 4096:
            raise ValueError(f"the resolution is {size[0]}x{size[1]}, and each side must be from 8 to 4,096")
    count = None if people.replay else people.count or (people.range if people.motion else (0, 0))
    return with_values(
        recipe,
        scene={"kind": "blend", "time": time or ("draws" if recipe.variation.draws else "timeline")},
        cameras={"select": select, "size": size},
        people={"count": count},
    )


def _require_still(shoot: Shoot, recipe: Recipe) -> None:
    if recipe.cameras.plates and shoot.moving_cameras:
        raise ValueError(f"real plates need cameras that keep still, and {shoot.moving_cameras[0].name!r} moves")
    if recipe.render.engine == "fast":
        varied = ["materials vary"] * bool(recipe.variation.materials)
        for reason in [*hindrances(shoot.scene, shoot.changing), *varied]:
            raise ValueError(f"the fast engine needs still cameras and light, but {reason}; use cycles")


def _site(
    recipe: Recipe,
    scene: Any,
    location: Blend | Still,
    gatherer: Gatherer,
    fixed: Gathered,
    moving: Sequence[Gathered],
    can_appear: bool,
    source: Path | str,
) -> Site:
    """`can_appear` says whether something may render that the survey did not meet."""
    rules, parts, props = gatherer.rules, [fixed, *moving], fixed.props()
    if recipe.cameras.calibration:
        cameras = selected(rig_of(recipe.cameras), recipe, source)
    else:
        cameras = [fixed.cameras[name] for name in recipe.cameras.select or ()]
    viewpoints = cameras + [camera for part in moving for camera in part.cameras.values()]
    unlabelled = sorted(": ".join(filter(None, own)) for own in set().union(*(part.unlabelled for part in parts)))
    used = can_appear or any((own[0].classes == rules.unlabelled).any() for part in parts for own in part.batches)
    classes = (
        rules.classes
        if used or len(rules.classes) == 8 or rules.counted.issuperset(range(7, rules.unlabelled))
        else rules.classes[:-1]
    )
    if (
        (groups := recipe.labels.groups)
        and UNLABELLED in classes
        and not any(UNLABELLED in own for own in groups.values())
    ):
        first = next(iter(groups))
        recipe = with_values(recipe, labels={"groups": groups | {first: [*groups[first], UNLABELLED]}})
    if recipe.people.body and any(own.parameters for part in parts for own in part.people.values()):
        raise ValueError("the scene's avatars have the free body, whose UV atlas cannot be mixed with people.body's")

    crowded, composited = (
        recipe.people.replay or recipe.people.range[1],
        recipe.render.engine == "fast" or (recipe.cameras.plates and recipe.render.engine != "none"),
    )
    looks = glances(props, viewpoints) if crowded or composited else []
    level, outline = _floor(recipe, scene, gatherer, props, viewpoints, looks, classes)
    catcher = catcher_of(props, outline, level) if composited else None
    surface = catcher or patch(np.zeros((0, 3)), np.zeros((0, 3)), UNKNOWN, np.zeros(3))
    space = space_of(props if crowded else Props(), outline, level, catcher if has_dome(scene) else None)
    modelled = not recipe.cameras.plates or has_dome(scene)
    scenery = Set(surface, classes, rules.groups(classes), space, modelled)
    actors = [actor_of(find("object", name), scene, gatherer) for name in recipe.people.characters] if crowded else []
    return Site(recipe, location, scenery, cameras, _extent(parts, viewpoints), looks, actors, unlabelled)


def _floor(
    recipe: Recipe,
    scene: Any,
    gatherer: Gatherer,
    props: Props,
    cameras: Sequence[Camera],
    looks: Sequence[View],
    classes: Sequence[str],
) -> tuple[float, Any]:
    """Its level and outline."""
    if not looks:
        return 0.0, around(cameras)
    level = floor_level(looks, classes.index("floor") if "floor" in classes else None)
    if recipe.scene.area:
        props = gatherer.gather_alone(scene, find("object", recipe.scene.area), moved=True).props()
        if not props.batches:
            raise ValueError(f"the floor area {recipe.scene.area!r} has no faces")
        level = float(props.bounds()[:, 2].max())
    outline = np.array(recipe.scene.floor) if recipe.scene.floor else floor_outline(props, level, cameras)
    if outline is None and recipe.scene.area:
        raise ValueError(f"the floor area {recipe.scene.area!r} has no level top near the cameras")
    return level, around(cameras) if outline is None else outline


def _extent(parts: Sequence[Gathered], cameras: Sequence[Camera]) -> float:
    """The greatest depth of anything that the survey met, with room for what it did not."""
    spans = [part.props().bounds() for part in parts]
    spans += [surface.vertices[::50] for part in parts for own in part.people.values() for surface in own.surfaces]
    points = np.concatenate([*spans, [camera.centre for camera in cameras]])
    box = np.where(np.indices((2, 2, 2)).reshape(3, -1).T, points.max(axis=0), points.min(axis=0))
    margin = 1.25 if any(part.batches or part.people or part.cameras for part in parts[1:]) else 1.001
    return max(min(margin * np.linalg.norm(box - own.centre, axis=1).max(), own.clip[1]) for own in cameras)
