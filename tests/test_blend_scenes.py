import json

import bpy
import cv2
import numpy as np
import pytest

import scenes
from oracles import scene_passes
from samples import contents, level_camera, run, write_anipose
from scenes import add, card, mesh, new_scene, node, save
from virtualdome.dataset.check import check_dataset
from virtualdome.dataset.masks import decode_mask
from virtualdome.errors import InputError
from virtualdome.images import read_photo, write_image
from virtualdome.recipe import make_recipe
from virtualdome.rendering.studio import Studio
from virtualdome_blender import render
from virtualdome_blender.jobs import job_of

FLOOR = {"object": "Floor", "class": "floor"}


def recipe(path, engine="none", **tables):
    tables["scene"] = {"kind": "blend", "file": save(path)} | tables.get("scene", {})
    return make_recipe({"render": {"engine": engine, "samples": 8}, "variation": {"enabled": False}} | tables)


def look(job, instant=0, camera=0):
    """The images and the record of one view, made in this process."""
    studio = Studio(job)
    snapshot = studio.snapshot(instant)
    station = studio.station(job.cameras[camera], snapshot.take)
    images, record = studio.sample(snapshot, station)
    return {name: station.view.image(rows) for name, rows in images.items()}, record


def record_of(sample):
    return json.loads(sample.path("json").read_text())


def small_set():
    scene = new_scene()
    add("Floor", card("floor", 12))
    add("Crate", mesh("cube", "crate", size=1), (0, 0, 0.5))
    scenes.camera("Front", (0, -5, 2), (0, 0, 0.5))
    return scene


def test_every_feature_is_labelled_as_cycles_renders_it(tmp_path):
    labels = scenes.everything()
    dataset = render(recipe(tmp_path / "all.blend", labels=labels), tmp_path / "data", shard=(1, 6))
    assert dataset.header.recipe["instants"] == 10 and not dataset.header.unlabelled and check_dataset(dataset) == {}
    classes, ids = dataset.header.classes, {}
    for sample in dataset.samples():
        truth, semantic = scene_passes(sample.camera, int(sample.folder.name) + 1, classes), sample.image("semantic")
        same = truth.semantic == semantic
        assert same.mean() > 0.998 and np.percentile(abs(truth.depth - sample.image("depth") / 1000)[same], 98) < 0.001
        for label in np.unique(truth.semantic).astype(int):  # Small classes would hide in the mean.
            assert same[(semantic == label) | (truth.semantic == label)].mean() > 0.88, classes[label]
        cans = same & (semantic == classes.index("can"))
        both = np.column_stack([sample.image("instance")[cans], truth.instance[cans]])
        pairs, counts = np.unique(both, axis=0, return_counts=True)
        for column in pairs.T:  # Each of ours is one of theirs, and each of theirs one of ours.
            assert sum(counts[column == value].max() for value in set(column)) > 0.99 * counts.sum()
        for entry in record_of(sample)["instances"]:
            assert ids.setdefault(entry["name"], entry["id"]) == entry["id"]
    assert {"Chair 0", "Chair 1", "Chair 2", "Ball", "Late", "Shy", "Blob"} <= ids.keys() and "Moon" not in ids
    assert len(set(ids.values())) == len(ids) and set(np.unique(semantic)) == {0, *range(7, len(classes) - 1)}


def test_hidden_layers_and_amodal_masks_of_objects(tmp_path):
    small_set()
    add("Behind", mesh("cube", "crate", size=1), (0.5, 2, 0.5))
    labels = {"rules": [FLOOR, {"material": "crate", "class": "crate"}], "instances": ["crate"]}
    images, record = look(job_of(recipe(tmp_path / "a.blend", labels=labels)))
    behind, front = record.instances
    assert (images["layer-background"][images["instance"] > 0] == 7).mean() > 0.8
    assert behind.occluded_by == [front.id] and 0.1 < behind.visible_fraction < 0.9 and behind.keypoints is None
    bpy.data.objects["Crate"].hide_render = True
    assert (
        decode_mask(behind.amodal) == (look(job_of(recipe(tmp_path / "a.blend", labels=labels)))[0]["instance"] > 0)
    ).all()
    assert len(np.unique(images["normal"][images["instance"] == front.id], axis=0)) == 2  # Flat faces stay flat.


def test_rules_go_from_the_particular_to_the_general_and_the_rest_is_reported(tmp_path):
    new_scene()
    outer, inner = scenes.collection("Outer"), scenes.collection("Inner", linked=False)
    outer.children.link(inner)
    names = ["Plain", "Nested", "Can [1]", "Named", "Painted", "Child", "Stray"]
    for k, (name, within) in enumerate(zip(names, [outer, inner, inner, inner, inner, None, None])):
        add(name, card("paint" if name == "Painted" else "grey", 0.9), (k - 3, 0, 0), within)
    bpy.data.objects["Child"].parent = add("Root", None)
    scenes.camera("Top", (0, 0, 9), (0, 0.001, 0), 36)
    rules = [
        {"material": "paint"},
        {"object": "Painted"},
        {"object": "Named"},
        {"pattern": "can [?]"},
        {"pattern": "name*"},
    ]
    rules += [{"collection": "Inner"}, {"collection": "Outer"}, {"object": "Root"}]
    job = job_of(
        recipe(tmp_path / "a.blend", labels={"rules": [own | {"class": f"c{k}"} for k, own in enumerate(rules)]})
    )
    pixels = job.cameras[0].project(np.array([[k - 3.0, 0, 0] for k in range(7)])).round().astype(int)
    found = [job.scenery.classes[label] for label in look(job)[0]["semantic"][pixels[:, 1], pixels[:, 0]]]
    assert found == ["c6", "c5", "c3", "c2", "c0", "c7", "unlabelled"] and job.unlabelled == ["Stray"]


def test_scattered_copies_of_an_object_with_children_are_not_one_instance(tmp_path):
    small_set()
    goods = scenes.collection("Goods", linked=False)
    add("Lid", None, parent=add("Jar", mesh("cube", "jar", size=0.3), within=goods))
    scenes.scatter("Row", [(k - 1, -2, 0.2) for k in range(3)], goods)
    labels = {"rules": [{"collection": "Goods", "class": "jar"}], "instances": ["jar"]}
    assert len(look(job_of(recipe(tmp_path / "a.blend", labels=labels)))[1].instances) == 3


def test_ids_never_wrap(tmp_path):
    def grid(size):
        new_scene(size)
        spots = np.pad(np.indices((300, 240)).reshape(2, -1).T * 0.01 - [1.5, 1.2], ((0, 0), (0, 1)))
        scenes.scatter("Tiles", spots, add("Tile", card("tile", 0.01), hide_render=True))
        scenes.camera("Top", (0, 0, 3), (0, 1e-4, 0), 36)
        labels = {"rules": [{"object": "Tiles", "class": "tile"}], "instances": ["tile"]}
        return recipe(tmp_path / "a.blend", labels=labels, instants=1)

    dataset = render(grid((120, 96)), tmp_path / "data")
    instances, entries = dataset.samples()[0].image("instance"), record_of(dataset.samples()[0])["instances"]
    assert (
        len(np.unique(instances)) == instances.size == len({own["name"] for own in entries})
        and check_dataset(dataset) == {}
    )
    with pytest.raises(InputError, match=r"sees 7\d,\d+ instances, more than 16 bits"):
        render(grid((400, 320)), tmp_path / "more")


def test_draws_vary_objects_materials_and_lights_and_each_instant_stands_alone(tmp_path):
    scene = small_set()
    scene.world.node_tree.nodes["Background"].inputs[1].default_value = 0
    scene.render.resolution_x, scene.render.resolution_y = 64, 48
    bpy.data.materials["crate"].node_tree.nodes["Principled BSDF"].inputs[0].default_value = (0.8, 0.1, 0.1, 1)
    add("Sun", bpy.data.lights.new("Sun", "SUN"), rotation_euler=(0.8, 0, 0))
    variation = {
        "enabled": False,
        "objects": [{"object": "Crate", "move": [1.5, 0, 0], "turn": 45, "scale": [0.8, 1.2], "hide": 0.3}],
        "materials": [{"material": "crate", "hue": 0.5}],
        "lights": [{"pattern": "*", "power": [0.5, 4]}],
    }
    labels = {"rules": [FLOOR, {"object": "Crate", "class": "crate"}], "instances": ["crate"]}
    drawn = recipe(tmp_path / "a.blend", None, seed=1, instants=8, variation=variation, labels=labels)
    dataset = render(drawn, tmp_path / "data")
    assert dataset.header.recipe["render"]["engine"] == "cycles" and check_dataset(dataset) == {}
    shown = [(s.image("rgb"), s.image("instance") > 0, s.image("semantic") == 7) for s in dataset.samples()]
    present = [(rgb, mask) for rgb, mask, _ in shown if mask.any()]
    assert 2 < len(present) < 8 and np.ptp([np.nonzero(mask)[1].mean() for _, mask in present]) > 5
    assert len({int(np.median(rgb[mask], axis=0).argmax()) for rgb, mask in present}) > 1
    assert np.ptp([np.median(rgb[floor]) for rgb, _, floor in shown]) > 20
    for rgb, mask in present:  # The colour is where the label is.
        assert (np.ptp(rgb, axis=2) > 12)[cv2.erode(mask.astype(np.uint8), None) > 0].mean() > 0.7
    assert (
        contents(render(drawn, tmp_path / "part", shard=(5, 8)).root / "samples").items()
        <= contents(dataset.root / "samples").items()
    )


@pytest.mark.parametrize("lens", [0, -0.2])
def test_colour_is_the_artists_own_render(tmp_path, lens):
    scene = small_set()
    add("Lamp", bpy.data.lights.new("Lamp", "POINT"), (2, -2, 3)).data.energy = 600
    scene.view_settings.exposure, scene.render.engine, scene.cycles.samples = -0.7, "CYCLES", 8
    scene.camera.data.virtualdome.distortion[0] = lens
    sample = render(recipe(tmp_path / "a.blend", None, instants=1), tmp_path / "data").samples()[0]
    scene.render.filepath = str(tmp_path / "own.png")
    bpy.ops.render.render(write_still=True)
    camera = record_of(sample)["camera"]
    ours = cv2.undistort(sample.image("rgb"), np.array(camera["K"]), np.array(camera["dist"]))
    assert (
        camera["dist"][0] == pytest.approx(lens)
        and np.abs(ours - read_photo(tmp_path / "own.png").astype(float)).mean() < 1.5
    )


def test_crowds_stand_on_a_raised_floor_clear_of_things_in_a_scene_of_centimetres(tmp_path):
    scene = new_scene()
    scene.unit_settings.scale_length = 0.01
    add("Ground", card("ground", 90_000))
    add("Floor", mesh("cube", "floor", size=1), (0, 0, 20), scale=(500, 500, 40))
    add("Table", mesh("cube", "table", size=1), (0, 0, 80), scale=(150, 150, 80))
    scenes.keyed(add("Cart", mesh("cube", "cart", size=100)), "location", (180, 0, 90), (-180, 0, 90))
    scenes.camera("High", (0, -600, 400), (0, 0, 50), clip_end=20_000)
    job = job_of(recipe(tmp_path / "a.blend", labels={"rules": [FLOOR]}, people={"count": 4}))
    assert np.allclose(job.cameras[0].centre, [0, -6, 4]) and 0.001 < job.depth_unit < 0.005
    for instant, cart in ((0, 1.8), (9, -1.8)):
        for figure in Studio(job).snapshot(instant).figures:
            x, y, z = figure.surface.vertices.T
            assert abs(z.min() - 0.4) < 0.001 and np.maximum(abs(x), abs(y))[z < 0.5].max() < 2.56
            assert not ((abs(x) < 0.72) & (abs(y) < 0.72) & (z < 1.2)).any()
            assert not ((abs(x - cart) < 0.47) & (abs(y) < 0.47) & (z < 1.4)).any()


def test_a_floor_area_confines_the_crowd_and_fast_is_near_cycles(tmp_path):
    small_set().view_settings.view_transform = "Standard"
    add("Zone", card(None, 2), (-1.7, -0.5, 0), hide_render=True)
    scenes.scatter("Cans", [(-1.7 + 0.1 * k, -2.2, 0.1) for k in range(5)], add("Can", mesh("cube", "can", size=0.08)))
    tables = {"scene": {"area": "Zone"}, "people": {"count": 2}, "labels": {"rules": [FLOOR]}, "instants": 1}
    fast, cycles = (
        render(recipe(tmp_path / "a.blend", own, **tables), tmp_path / own).samples()[0] for own in ("fast", "cycles")
    )
    assert all(
        np.abs(np.subtract(own["joints3d"]["left_ankle"], (-1.7, -0.5, 0))).max() < 1
        for own in record_of(fast)["instances"]
    )
    people, error = fast.image("instance") > 0, fast.image("rgb") - cycles.image("rgb").astype(float)
    assert people.sum() > 200 and np.abs(error[people]).mean() < 12 and np.abs(error[~people]).mean() < 2.5


@pytest.mark.parametrize("engine", ["fast", "cycles"])
def test_the_scene_is_a_proxy_for_real_plates_seen_by_a_calibration(tmp_path, engine):
    new_scene()
    add("Floor", card("floor", 4), (0, 4, 0))
    write_image(tmp_path / "level.png", np.full((48, 64, 3), (60, 140, 200), np.uint8))
    cameras = {
        "calibration": write_anipose(tmp_path / "rig.toml", [level_camera()]),
        "plates": tmp_path,
        "size": [64, 48],
    }
    tables = {"cameras": cameras, "people": {"count": 1}, "labels": {"rules": [FLOOR]}, "instants": 1}
    dataset = render(recipe(tmp_path / "a.blend", engine, **tables), tmp_path / "data")
    rgb, semantic = (dataset.samples()[0].image(name) for name in ("rgb", "semantic"))
    assert check_dataset(dataset) == {} and {7, 255, 4} <= set(np.unique(semantic))
    assert np.abs(np.median(rgb[semantic == 255], axis=0) - (60, 140, 200)).max() <= 2
    assert np.abs(rgb[semantic < 7] - np.array([60, 140, 200])).mean() > 25


def test_simulations_that_are_not_baked_are_played_first(tmp_path):
    scene = small_set()
    scene.frame_end, crate = 12, bpy.data.objects["Crate"]
    crate.location.z = 2.5
    with bpy.context.temp_override(object=crate, active_object=crate):
        bpy.ops.rigidbody.object_add()

    def drift(tree, geometry):
        start, end = (tree.nodes.new(f"GeometryNodeSimulation{side}") for side in ("Input", "Output"))
        start.pair_with_output(end)
        tree.links.new(geometry, start.inputs["Geometry"])
        moved = node(tree, "GeometryNodeSetPosition", {"Geometry": start.outputs["Geometry"], "Offset": (0.15, 0, 0)})
        tree.links.new(moved[0], end.inputs["Geometry"])
        return end.outputs["Geometry"]

    scenes.with_nodes(add("Drifter", mesh("cube", "drifter", size=0.5), (-2, -1, 0.3)), drift)
    labels = {"rules": [{"material": name, "class": name} for name in ("floor", "crate", "drifter")]}
    dataset = render(recipe(tmp_path / "a.blend", labels=labels), tmp_path / "data", shard=(10, 99))
    first = scene_passes("Front", 1, dataset.header.classes).semantic
    for frame in range(1, 12):
        scene.frame_set(frame)
    truth = scene_passes("Front", 11, dataset.header.classes).semantic
    assert (truth != first).mean() > 0.02 and (dataset.samples()[0].image("semantic") == truth).mean() > 0.999


def test_particles_and_the_active_scene_of_several(tmp_path):
    first = small_set()
    bpy.context.window.scene = scene = bpy.data.scenes.new("Second")
    scene.render.resolution_x, scene.render.resolution_y, scene.frame_end, scene.background_set = 160, 120, 1, first
    scenes.camera("Near", (0, -4, 1.5), (0, 0, 0.7))
    for x, kind in ((-1.5, "PATH"), (1.5, "OBJECT")):
        lawn = add(kind, card("grass"), (x, 0, 0.1))
        own = lawn.modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system.settings
        own.type, own.count, own.hair_length, own.radius_scale, own.render_type = "HAIR", 20, 1, 0.06, kind
        own.instance_object, own.particle_size = add("Stone", mesh("cube", "stone", size=1), (0, 0, -9)), 0.2
    labels = {"rules": [{"material": name, "class": name} for name in ("floor", "crate", "grass", "stone")]}
    dataset = render(
        recipe(tmp_path / "a.blend", labels=labels, instants=1, cameras={"select": ["Near"]}), tmp_path / "data"
    )
    truth, semantic = scene_passes("Near", 1, dataset.header.classes).semantic, dataset.samples()[0].image("semantic")
    assert (truth == semantic).mean() > 0.997 and np.bincount(semantic.ravel())[7:].min() > 100


def test_a_dataset_resumes_from_a_file_saved_again_but_not_from_a_changed_one(tmp_path):
    small_set()
    add("Lamp", bpy.data.lights.new("Lamp", "POINT"), (2, -2, 3))
    scenes.keyed(bpy.data.objects["Crate"], "location", (0, 0, 0.5), (1, 0, 0.5))

    def identity():
        return job_of(recipe(tmp_path / "a.blend")).location.name

    def change(line):
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "first.blend"))
        exec(line, {"D": bpy.data, "S": bpy.context.scene})
        return identity()

    bpy.data.objects["Crate"].modifiers.new("Edges", "BEVEL")
    save(tmp_path / "first.blend")
    first = identity()
    assert first == change("S.frame_set(7); D.objects['Crate'].select_set(True); S.cursor.location.x = 2")
    assert first == change(
        "n = D.materials['crate'].node_tree.nodes[0]; n.location.x += 99; n.width += 9; n.select = False"
    )
    for line in (
        "D.meshes['crate'].vertices[0].co.x += 0.01",
        "D.materials['crate'].node_tree.nodes['Principled BSDF'].inputs['Roughness'].default_value = 0.1",
        "D.lights[0].energy = 3",
        "D.objects['Crate'].modifiers[0].width = 0.3",
        "D.cameras[0].virtualdome.distortion[0] = 0.1",
        "D.objects['Floor'].modifiers.new('a', 'SOLIDIFY')",
        "D.objects['Crate'].keyframe_insert('location', frame=99)",
        "S.view_settings.exposure = 1",
    ):
        assert change(line) != first, line


@pytest.mark.parametrize(
    ("change", "tables", "message"),
    [
        ("", {"labels": {"rules": [{"object": "Crat", "class": "a"}]}}, "unknown object 'Crat'; did you mean 'Crate'"),
        ("", {"labels": {"rules": [{"objet": "Crate", "class": "a"}]}}, "did you mean 'object'"),
        ("", {"labels": {"rules": [{"object": "Crate", "pattern": "*", "class": "a"}]}}, "exactly one of"),
        ("", {"labels": {"rules": [FLOOR], "instances": ["flor"]}}, "did you mean 'floor'"),
        ("", {"cameras": {"select": ["Crate"]}}, "not a camera"),
        ("", {"variation": {"lights": [{"object": "Crate"}]}}, "chooses no light"),
        ("", {"people": {"count": 1, "characters": ["Crate"]}}, "not a humanoid"),
        ("S.camera.hide_render = True", {}, "has no camera"),
        ("S.camera.data.type = 'ORTHO'", {}, "must be a perspective camera"),
        ("S.camera.name = 'a/b'", {}, "names become file names"),
        ("S.camera.keyframe_insert('location')", {"render": {"engine": "fast"}}, "'Front' changes; use cycles"),
    ],
)
def test_a_bad_scene_or_recipe_names_the_cause(tmp_path, change, tables, message):
    exec(change, {"S": small_set()})
    with pytest.raises(InputError, match=message):
        job_of(recipe(tmp_path / "a.blend", **tables))


def test_a_blend_runs_no_code_and_a_damaged_one_is_named(tmp_path):
    small_set()
    script = bpy.data.texts.new("start.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w')")
    script.use_module = True
    path, toml = save(tmp_path / "a.blend"), tmp_path / "recipe.toml"
    toml.write_text('instants = 1\n[scene]\nkind = "blend"\nfile = "a.blend"\n[render]\nengine = "none"')
    result = run("render", toml, "--out", tmp_path / "data")
    assert result.returncode == 0 and "unlabelled: Crate, Floor" in result.stderr and not (tmp_path / "ran").exists()
    bpy.data.objects["Crate"].driver_add("location", 0).driver.expression = f"len(open({str(toml)!r}).read())"
    save(path)
    assert "needs Python" in run("render", toml, "--out", tmp_path / "driven").stderr
    for data in (path.read_bytes()[:3000], b"", b"not a blend"):
        path.write_bytes(data)
        result = run("render", toml, "--out", tmp_path / "more")
        assert (
            result.returncode == 2 and "a.blend: cannot be opened" in result.stderr and "Traceback" not in result.stderr
        )
