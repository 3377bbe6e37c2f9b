import subprocess
import sys

import numpy as np
import pytest

from oracles import cycles_passes, pinhole
from samples import SMALL, acted, level_camera
from virtualdome.bodies.body import Parameters, shaped, skin
from virtualdome.bodies.skeleton import KEYPOINTS
from virtualdome.casting.repertoire import walk
from virtualdome.recipe import make_recipe
from virtualdome.rendering.studio import Studio
from virtualdome.surface import grid_faces, patch
from virtualdome.tracing.keypoints import HIDDEN, OUT_OF_FRAME, VISIBLE, locate_keypoints
from virtualdome.tracing.rays import Rays
from virtualdome.tracing.stencils import stencils_of
from virtualdome.tracing.view import Subject, empty_view
from virtualdome.wardrobe import dress
from virtualdome_blender.jobs import job_of


def screen(instance, distance, left=-9.0, right=9.0, label=1, group=0):
    vertices = np.array([[x, distance, z] for z in (9, -9) for x in (left, right)])
    surface = patch(vertices, grid_faces(2, 2), label, np.ones(3))
    return Subject(instance, surface, {group: stencils_of(surface)})


@pytest.mark.parametrize("seed", range(8))
def test_hits_match_embree_on_triangles_all_around_the_camera(seed):
    from embreex import mesh_construction, rtcore_scene

    rng = np.random.default_rng(seed)
    triangles = (rng.normal(0, 2, (300, 1, 3)) + rng.normal(0, 0.6, (300, 3, 3))).astype(np.float32)
    points = rng.uniform(-1.5, 1.5, (4000, 2))
    hits = Rays(points).trace(triangles.reshape(-1, 3).astype(float), np.arange(900, dtype=np.int32).reshape(-1, 3))
    scene = rtcore_scene.EmbreeScene()
    mesh_construction.TriangleMesh(scene, triangles)
    directions = np.c_[points, np.ones(len(points))].astype(np.float32)
    theirs = scene.run(0.01 * directions, directions, output=1)
    faces = np.full(len(points), -1)
    faces[hits.ray] = hits.face
    assert (faces == theirs["primID"]).mean() > 0.999 and len(hits.ray) > 2000
    same = hits[np.flatnonzero(hits.face == theirs["primID"][hits.ray])]
    assert np.allclose(same.depth, theirs["tfar"][same.ray] + 0.01, atol=1e-3)
    assert np.allclose(same.barycentric, np.c_[theirs["u"], theirs["v"]][same.ray], atol=2e-3)


def test_no_ray_slips_between_triangles_even_on_their_edges():
    points = np.stack(np.meshgrid(*[np.linspace(-1, 1, 41)] * 2), axis=-1).reshape(-1, 2)
    grid = np.stack(np.meshgrid(*[np.linspace(-1.1, 1.1, 23)] * 2, [1.0]), axis=-1).reshape(-1, 3)
    vertices = grid * np.random.default_rng(0).uniform(1, 1.5, (len(grid), 1))
    assert len(Rays(points).trace(vertices, grid_faces(23, 23)).ray) == len(points)


def test_a_wall_that_faces_the_camera_has_one_depth_and_normal_and_a_pixel_with_no_ray_is_void():
    camera = level_camera(dist=(-0.39, 0, 0, 0, -0.6))
    labels = empty_view(camera, 1, 0.001).with_subjects([screen(0, 2.5)]).labels
    has_ray = np.isfinite(camera.unproject(camera.pixels())[..., 0]).ravel()
    assert 0.3 < has_ray.mean() < 1
    assert (labels["depth"] == 2500 * has_ray).all() and (labels["semantic"] == has_ray).all()
    assert np.abs(labels["normal"][has_ray] - [127.5, 127.5, 0]).max() <= 0.5


@pytest.mark.parametrize("order", [1, -1])
def test_surfaces_a_millimetre_apart_have_disjoint_masks_and_a_hidden_layer(order):
    subjects = [
        screen(1, 3, right=0.3, label=4, group=1),
        screen(2, 3.001, left=-0.3, label=5, group=1),
        screen(0, 4, label=8),
    ]
    view = empty_view(level_camera(), 2, 0.001).with_subjects(subjects[::order])
    columns = np.arange(64)
    assert (view.image(view.labels["instance"]) == np.where(columns <= 36, 1, 2)).all()
    assert set(view.amodal[2] % 64) == set(columns[27:]) and set(view.amodal[1] % 64) == set(columns[:37])
    assert (view.layers[0] == 8).all() and (view.layers[1] == view.labels["semantic"]).all()


def test_an_amodal_mask_is_the_person_traced_alone():
    job = job_of(make_recipe(SMALL | {"render": {"engine": "none"}}))
    studio = Studio(job)
    subjects, empty = studio.snapshot(0).subjects, studio.station(job.cameras[0]).view
    together = empty.with_subjects(subjects)
    assert any((together.labels["instance"][pixels] != own).any() for own, pixels in together.amodal.items())
    for subject in subjects:
        alone = empty_view(job.cameras[0], 2, 0.001).with_subjects([subject]).labels["instance"]
        assert set(np.flatnonzero(alone)) == set(together.amodal.get(subject.instance, []))


def test_labels_match_cycles_passes():
    job = job_of(make_recipe(SMALL | {"render": {"engine": "none"}}))
    studio = Studio(job)
    snapshot = studio.snapshot(1)
    station = studio.station(pinhole(job.cameras[0]).resized((388, 288)))
    images = {name: station.view.image(rows) for name, rows in studio.sample(snapshot, station)[0].items()}
    surfaces = {0: job.scenery.surface} | {figure.id: figure.surface for figure in snapshot.figures}
    agreement, depth_error = cycles_passes(surfaces, station.view.camera).compare(images, 0.001)
    assert len(np.unique(images["semantic"])) == 8
    assert agreement > 0.999 and depth_error < 0.001


def test_keypoints_allow_for_thickness_and_tell_hidden_from_out_of_frame(body):
    shape = np.zeros(len(body.joints) - 1)
    parameters = Parameters(shape, np.zeros((52, 3)), np.array([0, 3.0, 0]))
    outfit = dress(body, shape, 0, np.random.default_rng(0))
    person = Subject(1, outfit.surface.moved(np.eye(3), parameters.translation), {0: stencils_of(outfit.surface)})

    def visibility(camera, *others):
        view = empty_view(camera, 1, 0.001).with_subjects([person, *others])
        return dict(zip(KEYPOINTS, locate_keypoints(view, 1, body.keypoints(parameters))[1]))

    whole = level_camera((300, 300), focal=350)
    seen = visibility(whole)
    assert all(seen[name] == VISIBLE for name in KEYPOINTS[:19] if "ear" not in name)
    assert seen["left_heel"] == HIDDEN
    screened = visibility(whole, screen(2, 2.5, left=0.02))  # The person faces the camera, so their left is its right.
    assert (screened["left_wrist"], screened["right_wrist"]) == (HIDDEN, VISIBLE)
    assert visibility(level_camera((300, 100), focal=350))["left_ankle"] == OUT_OF_FRAME


def test_skinning_moves_a_joints_own_vertices_with_it(body):
    parameters, keypoints = acted(body, walk, frames=3)
    one = Parameters(parameters.shape, parameters.pose[2], parameters.translation[2])
    rest = shaped(body.vertices, one.shape)
    tip = np.linalg.norm(rest - body.landmarks["nose"][0], axis=1).argmin()
    assert np.linalg.norm(skin(rest, body.weights, body.transforms(one))[tip] - keypoints[2, 0]) < 0.008


@pytest.mark.parametrize("imports", ["bpy, numba", "numba, bpy"])
def test_blender_and_the_compiler_share_a_process_in_either_order(imports):
    script = f"import {imports}; assert numba.njit(lambda x: x + 1)(1) == 2; bpy.ops.mesh.primitive_cube_add()"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
