import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from samples import acted, level_camera
from virtualdome.bodies.body import Parameters, shaped, skin
from virtualdome.bodies.skeleton import KEYPOINTS, PARTS, both
from virtualdome.casting.repertoire import MOTIONS
from virtualdome.classes import BOTTOM, FACE, HAIR, SHOES, SKIN, TOP
from virtualdome.images import to_srgb
from virtualdome.retargeting.puppet import puppet_of
from virtualdome.tracing.interpolation import at_vertices
from virtualdome.tracing.rays import Rays
from virtualdome.wardrobe import dress
from virtualdome_assets import FREE_BODY


@pytest.fixture(scope="module")
def outfits(body):
    return [dress(body, body.population[i], body.femininity[i], np.random.default_rng(i)) for i in range(40)]


def test_the_body_is_small_and_spans_adults(body):
    assert FREE_BODY.stat().st_size < 5e6
    heights = np.array([np.ptp(shaped(body.vertices, shape)[:13380, 2]) for shape in body.population[:300]])
    women = body.femininity[:300] > 0.5
    assert 1.4 < heights.min() < 1.52 and 1.9 < heights.max() < 2.05
    assert 0.1 < heights[~women].mean() - heights[women].mean() < 0.17


def test_an_asymmetric_pose_keeps_its_sides(body):
    pose = np.zeros((52, 3))
    pose[body.bone("left_shoulder")] = [0, -2, 0]
    points = dict(zip(KEYPOINTS, body.keypoints(Parameters(np.zeros(24), pose, np.zeros(3)))))
    facing = points["nose"] - (points["left_ear"] + points["right_ear"]) / 2
    assert points["left_wrist"][2] > points["nose"][2] > points["right_wrist"][2]
    assert np.cross([0, 0, 1], facing) @ (points["left_wrist"] - points["pelvis"]) > 0


def test_everyone_is_dressed_and_skin_tones_vary(outfits):
    for outfit in outfits:
        assert {SKIN, FACE, HAIR, TOP, SHOES} <= set(outfit.surface.classes.tolist())
        assert np.allclose(outfit.weights.sum(axis=1), 1, atol=1e-4) and np.isfinite(outfit.surface.vertices).all()
    assert sum(BOTTOM in outfit.surface.classes for outfit in outfits) > 30
    reds = [
        to_srgb(outfit.surface.tint[outfit.surface.faces[outfit.surface.classes == SKIN][0, 0]])[0]
        for outfit in outfits
    ]
    assert min(reds) < 110 and max(reds) > 215


def test_no_skin_shows_between_chest_and_thigh_in_any_motion(body, outfits):
    camera = level_camera((160, 200), focal=280)
    rays = Rays(camera.unproject(camera.pixels()).reshape(-1, 2))
    for index, outfit in enumerate(outfits):
        batch, _ = acted(body, list(MOTIONS)[index % 5], frames=1, shape=body.population[index], seed=index)
        surface, joints = outfit.surface, shaped(body.joints, batch.shape)
        vertices = skin(surface.vertices, outfit.weights, body.transforms(batch)[0])
        turned = Rotation.from_rotvec([0, 0, index]).apply(vertices) + np.array([0, 3, 0])
        hits = rays.trace(camera.to_camera(turned), surface.faces)
        height = at_vertices(surface.vertices, surface.faces, hits)[:, 2]
        trunk = np.isin(surface.parts[hits.face], [PARTS.index(name) for name in ("torso", *both("thigh"))])
        private = (
            trunk
            & (height > joints[body.bone("left_hip"), 2] - 0.12)
            & (height < joints[body.bone("spine3"), 2] - 0.04)
        )
        assert private.sum() > 100 and SKIN not in surface.classes[hits.face[private]]


def test_clothes_carry_the_uv_of_the_body_beneath(body, outfits):
    for index, outfit in enumerate(outfits[:8]):
        surface, skin_centres = outfit.surface, shaped(body.vertices, body.population[index])[body.faces].mean(axis=1)
        worn = np.isin(surface.classes, [TOP, BOTTOM, HAIR, SHOES])
        beneath = skin_centres[KDTree(body.uv.mean(axis=1)).query(surface.uv[worn].mean(axis=1))[1]]
        gaps = np.linalg.norm(surface.vertices[surface.faces[worn]].mean(axis=1) - beneath, axis=1)
        assert np.median(gaps) < 0.03 and np.percentile(gaps, 95) < 0.12


def test_fingers_are_random_and_curl_towards_the_palm(body):
    puppet, wrist, tip = puppet_of(body), body.bone("left_wrist"), body.bone("left_middle3")
    depths = []
    for seed in range(20):
        moved = body.transforms(
            Parameters(np.zeros(24), puppet.random_fingers(np.random.default_rng(seed)), np.zeros(3))
        )
        reach = moved[tip] @ np.append(body.joints[0, tip], 1) - body.joints[0, wrist]
        depths.append((puppet.stance[wrist] @ reach)[2])  # In the T-pose, the palm faces down.
    assert np.ptp(depths) > 0.02 and max(depths) < 0.01 and np.mean(depths) < -0.02
