import json
import sys
import tomllib

import bpy
import cv2
import numpy as np
import pytest
import tomli_w
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

import scenes
from samples import bvh_text, contents, level_camera, run, write_anipose
from scenes import add, card, mesh, save
from virtualdome.dataset import Dataset
from virtualdome.dataset.check import check_dataset
from virtualdome.images import write_image
from virtualdome.recipe import make_recipe, tables_of
from virtualdome.rig import read_rig
from virtualdome.rig.builtin import builtin_rig
from virtualdome_blender import render, render_scene, settings, ui
from virtualdome_blender.blend.identity import identity_of
from virtualdome_blender.cameras import add_camera, read_camera
from virtualdome_blender.previews import preview_images
from virtualdome_blender.tables import recipe_of
from virtualdome_blender.ui import labels, tasks, thumbnails
from virtualdome_blender.ui.preferences import preferences

ops = bpy.ops.virtualdome


def small_dome(scene):
    ops.build_dome()
    scene.render.resolution_x, scene.render.resolution_y, scene.virtualdome.instants = 128, 96, 2
    for camera in (own for own in scene.objects if own.type == "CAMERA"):
        camera.hide_render = camera.name not in ("01_01", "09_01")


def furnished(scene):
    add("Floor", card("floor", 8))
    add("Crate", mesh("cube", "crate", size=0.7), (1, 0, 0.35))
    scenes.camera("Front", (0, -5, 2), (0, 0, 0.7))
    scene.virtualdome.engine, scene.virtualdome.instants = "none", 2


def state():
    scene, kinds = bpy.context.scene, [own.identifier for own in bpy.data.bl_rna.properties if own.type == "COLLECTION"]
    names = {kind: sorted(own.name for own in getattr(bpy.data, kind)) for kind in kinds}
    render = (scene.render, scene.cycles, scene.view_settings, scene.frame_current, scene.camera, bpy.data.filepath)
    return (
        names,
        identity_of([*render, scene.collection]),
        [engine for engine in bpy.types.RenderEngine.__subclasses__() if engine.is_registered],
    )


def test_every_button_and_setting_has_a_tooltip_and_whatever_changes_the_file_can_be_undone(panels):
    operators = [own for own in ui.CLASSES if issubclass(own, bpy.types.Operator)]
    for own in [*operators, *settings.PropertyGroup.__subclasses__()]:
        if own.__module__.startswith("virtualdome_blender"):
            rna = getattr(ops, own.bl_idname.split(".")[1]).get_rna_type() if own in operators else own.bl_rna
            shown = [
                p
                for p in rna.properties
                if not p.is_hidden and p.type != "COLLECTION" and p.identifier not in ("rna_type", "name")
            ]
            assert all(p.description for p in shown) and (own not in operators or len(rna.description) > 15), own
    kept = " ".join(sorted(own.__name__ for own in operators if "UNDO" not in own.bl_options))
    assert (
        kept == "Cancel Dismiss Enlarge ExportRig FindUnlabelled OpenFolder Preview Render SaveRecipe ShowResults Train"
    )


def test_the_dome_of_the_panel_is_the_dome_of_the_command_line(panels, tmp_path):
    small_dome(panels)
    panels.virtualdome.flaws = False
    ours = render_scene(tmp_path / "blend")
    table = {"instants": 1, "cameras": {"select": ["01_01", "09_01"], "size": [128, 96]}, "people": {"count": 0}}
    theirs = render(make_recipe(table | {"variation": {"enabled": False}}), tmp_path / "dome")
    assert (ours.header.classes, ours.header.groups, ours.header.recipe["render"]["engine"]) == (
        theirs.header.classes,
        theirs.header.groups,
        "fast",
    )
    for first, second in zip(ours.samples(), theirs.samples()):
        assert (first.image("semantic") == second.image("semantic")).mean() > 0.999
        assert np.abs(first.image("rgb") - second.image("rgb").astype(float)).mean() < 1.5
    count = len(bpy.data.objects), len(bpy.data.materials), len(panels.virtualdome.rules)
    ops.build_dome()
    assert count == (len(bpy.data.objects), len(bpy.data.materials), len(panels.virtualdome.rules))


def test_panel_script_and_command_line_give_one_dataset_and_leave_the_scene_alone(panels, tmp_path):
    small_dome(panels)
    (tmp_path / "wave.bvh").write_text(bvh_text(2, {("LeftArm", "Z"): [-60, -55]}))
    panels.render.fps, own = 30, panels.virtualdome
    ops.import_motion(filepath=str(tmp_path / "wave.bvh"))
    own.crowd, own.count, own.seed, own.dataset = True, (2, 3), 5, "//panel"
    save(tmp_path / "set.blend")
    before = state()
    ops.render()
    ops.preview(part="layer-people")
    ops.find_unlabelled()
    ops.save_recipe(filepath=str(tmp_path / "saved.toml"))
    script = render_scene("//script", workers=2)
    assert (
        state() == before
        and check_dataset(script) == {}
        and "2 instants from 2 cameras" in tasks.tasks["render"].message
    )
    (tmp_path / "bare.toml").write_text('[scene]\nkind = "blend"\nfile = "set.blend"')
    for name in ("saved", "bare"):
        assert run("render", tmp_path / f"{name}.toml", "--out", tmp_path / name).returncode == 0
    assert all(contents(tmp_path / name) == contents(script.root) for name in ("panel", "saved", "bare"))
    _, images, _ = preview_images(panels)
    assert all(np.array_equal(image, script.samples()[0].image(name)) for name, image in images.items())
    assert "top" in thumbnails.shown["preview"].legend and "wall" not in thumbnails.shown["preview"].legend
    (tmp_path / "other.toml").write_text('seed = 0\n[scene]\nfile = "set.blend"\n[render]\nengine = "none"')
    other = render(tmp_path / "other.toml", tmp_path / "other").header.recipe
    assert (other["seed"], other["people"]["count"], other["instants"]) == (0, [2, 3], 2)


def test_a_render_is_extended_refused_after_a_change_and_begun_again_beside(panels, tmp_path):
    furnished(panels)
    own = panels.virtualdome
    own.dataset = str(tmp_path / "data")
    ops.render()
    own.instants, panels.frame_current = 3, 9
    ops.render()
    assert (
        Dataset(tmp_path / "data").instants() == [0, 1, 2]
        and "Unlabelled: Crate, Floor" in tasks.tasks["render"].message
    )
    bpy.data.objects["Crate"].location.x = 2
    with pytest.raises(RuntimeError, match=r"different\sscene;"):
        ops.render()
    ops.new_folder()
    ops.render()
    assert Dataset(tmp_path / "data-2").instants() == [0, 1, 2]
    painted = bpy.data.images.new("Painted", 4, 4)
    painted.pixels[0], painted.use_fake_user = 1, True
    with pytest.raises(RuntimeError, match="'Painted': has changes that are not saved"):
        ops.render()


def test_labelling_by_clicks(panels):
    furnished(panels)
    own = panels.virtualdome
    ops.find_unlabelled()
    assert labels.found["Scene"] == [("Crate", ""), ("Floor", "")]
    bpy.data.objects["Crate"].select_set(True)
    ops.label(label=" Wooden Crate", instances=True)
    assert labels.found["Scene"] == [("Floor", "")]
    ops.label(target="Floor", label="floor")
    bpy.data.objects["Crate"].name, own.classes["floor"].group = "Box", "Ground"
    _, images, classes = preview_images(panels)
    assert classes[7:9] == ("wooden_crate", "floor") and ((images["instance"] > 0) == (images["semantic"] == 7)).all()
    assert set(np.unique(images["layer-ground"])) == {0, 8} and set(np.unique(images["layer-objects"])) == {0, 7}
    ops.remove_entry(entries="classes", index=0)
    assert [rule.label for rule in own.rules] == ["floor"]


def test_a_recipe_survives_the_panel_with_the_keys_that_no_panel_shows(panels, tmp_path):
    furnished(panels)
    (tmp_path / "a.bvh").write_text(bvh_text(2))
    save(tmp_path / "set.blend")
    shared = {"seed": 3, "instants": 7, "variation": {"blur": [0, 2]}, "cameras": {"size": [64, 48], "fit": "stretch"}}
    draws = {
        "objects": [{"pattern": "Cr*", "turn": 30.5, "scale": [0.9, 1.1]}],
        "materials": [{"material": "crate", "hue": 0.1}],
    }
    blend = {
        "scene": {"kind": "blend", "file": "set.blend", "time": "draws", "area": "Floor"},
        "people": {"count": [1, 2], "motion": [[{"file": "a.bvh", "fps": 12}]]},
        "variation": shared["variation"] | draws,
        "labels": {"classes": ["floor"], "rules": [{"object": "Floor", "class": "floor"}], "instances": ["floor"]},
    }
    for table in (
        shared | blend,
        shared | {"people": {"count": [3, 7], "motion": ["a.bvh"]}, "render": {"engine": "cycles"}},
    ):
        (tmp_path / "in.toml").write_text(tomli_w.dumps(table))
        ops.load_recipe(filepath=str(tmp_path / "in.toml"))
        ops.save_recipe(filepath=str(tmp_path / "out.toml"))
        saved = tomllib.loads((tmp_path / "out.toml").read_text())
        assert str(tmp_path) not in json.dumps(saved) + panels.virtualdome.others
        assert (
            tables_of(make_recipe(saved, tmp_path))
            == tables_of(make_recipe(table, tmp_path))
            == tables_of(recipe_of(panels))
        )
    (tmp_path / "in.toml").write_text('seed = 9\n[scene]\nfile = "set.blend"\narea = "Gone"')
    with pytest.raises(RuntimeError, match="'Gone'"):
        ops.load_recipe(filepath=str(tmp_path / "in.toml"))
    assert panels.virtualdome.seed == 3


def test_any_camera_is_read_as_blender_projects_it_and_any_calibration_comes_back(panels):
    rng = np.random.default_rng(0)
    for fit in ["AUTO", "HORIZONTAL", "VERTICAL"] * 6:
        size = panels.render.resolution_x, panels.render.resolution_y = rng.integers(50, 900, 2).tolist()
        panels.render.pixel_aspect_x, panels.render.pixel_aspect_y = rng.uniform(1, 1.5, 2)
        lens = {"sensor_fit": fit, "sensor_height": 20, "shift_x": rng.normal(0, 0.1), "shift_y": rng.normal(0, 0.1)}
        placed = scenes.camera("Any", rng.normal(0, 1, 3) + [0, -6, 3], (0, 0, 0), rng.uniform(15, 60), **lens)
        placed.scale, points = rng.uniform(0.5, 2, 3), rng.normal(0, 0.7, (9, 3))
        bpy.context.view_layer.update()
        camera = read_camera(placed.evaluated_get(bpy.context.evaluated_depsgraph_get()), panels)
        seen = np.array([world_to_camera_view(panels, placed, Vector(point)) for point in points])
        assert np.abs(camera.project(points) - ((seen[:, :2] * [1, -1] + [0, 1]) * size - 0.5)).max() < 0.01
        bent = type(camera)("Bent", camera.K, camera.R, camera.t, rng.normal(0, 0.02, 8), camera.size)
        panels.render.resolution_x = int(rng.integers(50, 900))
        assert (
            np.abs(
                read_camera(add_camera(panels.collection, bent, panels), panels).project(points) - bent.project(points)
            ).max()
            < 0.01
        )


def test_a_rig_imports_with_straightened_plates_and_exports_again(panels, tmp_path):
    camera = level_camera((320, 240), (-0.3, 0.1, 0.002, 0, 0), focal=250)
    photo, point = np.zeros((240, 320, 3), np.uint8), np.array([[1.0, 2, 1.7]])
    cv2.circle(photo, camera.project(point)[0].round().astype(int), 3, (255, 255, 255), -1)
    write_image(tmp_path / "level.png", photo)
    panels.virtualdome.plates = str(tmp_path)
    for _ in range(2):
        ops.import_rig(filepath=str(write_anipose(tmp_path / "rig.toml", [camera, builtin_rig()[0]])))
    (placed,) = panels.objects
    plate = np.reshape(placed.data.background_images[0].image.pixels, (240, 320, 4))[..., 0]
    assert (
        np.abs(
            np.argwhere(plate > 0.5).mean(axis=0)[::-1]
            + 0.5
            - np.multiply(world_to_camera_view(panels, placed, Vector(point[0]))[:2], (320, 240))
        ).max()
        < 1
    )
    ops.export_rig(filepath=str(tmp_path / "out.toml"))
    (again,) = read_rig(tmp_path / "out.toml")
    assert again.name == "level" and np.abs(again.project(point) - camera.project(point)).max() < 0.001
    (tmp_path / "rig.toml").write_text("[cam]\nsize = 3")
    with pytest.raises(RuntimeError, match=r"rig\.toml"):
        ops.import_rig(filepath=str(tmp_path / "rig.toml"))


def test_the_trainer_runs_in_the_chosen_interpreter_and_shows_its_results(panels, dataset, tmp_path):
    own = panels.virtualdome
    own.dataset, own.run, own.steps, own.preset = str(dataset.root), str(tmp_path / "run"), 2, "cpu"
    with pytest.raises(RuntimeError, match="Python: is not set"):
        ops.train()
    preferences(bpy.context).python = sys.base_prefix
    with pytest.raises(RuntimeError, match="No module named virtualdome"):
        ops.train()
    preferences(bpy.context).python = sys.prefix
    ops.train()
    assert "Mean IoU" in tasks.tasks["train"].message and thumbnails.shown["results"].picture.shape == (194, 258, 3)


def test_the_panel_trains_gss_and_shows_its_layers(panels, rooms, tmp_path):
    own, preferences(bpy.context).python = panels.virtualdome, sys.prefix
    own.dataset, own.run, own.steps, own.preset, own.model = str(rooms.root), str(tmp_path), 2, "cpu", "gss"
    ops.train()
    assert "Mean IoU" in tasks.tasks["train"].message
    assert thumbnails.shown["results"].picture.shape == (2 * 74 - 2, 7 * 98 - 2, 3)
