import numpy as np
import pytest
from scipy.spatial import KDTree

from samples import acted, write_skeletons
from virtualdome.bodies.skeleton import PARTS, both
from virtualdome.casting.repertoire import talk, walk
from virtualdome.errors import InputError
from virtualdome.recipe import make_recipe
from virtualdome_blender.jobs import job_of


def job_with(**people):
    return job_of(make_recipe({"people": people, "render": {"engine": "none"}}))


def nearest_approach(figures, ignoring=()):
    ignored = [PARTS.index(name) for name in ignoring]
    clouds = [f.surface.vertices[np.unique(f.surface.faces[~np.isin(f.surface.parts, ignored)])] for f in figures]
    return min(KDTree(a).query(b, distance_upper_bound=0.1)[0].min() for i, a in enumerate(clouds) for b in clouds[:i])


def test_a_crowd_stands_on_the_floor_inside_the_dome_and_apart():
    job = job_with(count=[9, 12])
    for instant in range(4):
        figures = job.director.cast(instant)
        assert [figure.id for figure in figures] == list(range(1, len(figures) + 1)) and 9 <= len(figures) <= 12
        assert nearest_approach(figures) > 0.02
        for figure in figures:
            assert abs(figure.surface.vertices[:, 2].min()) < 1e-5
            assert job.scenery.space.clearance(figure.surface.vertices).min() > 0.03
            assert KDTree([camera.centre for camera in job.cameras]).query(figure.surface.vertices)[0].min() > 0.2
            assert np.abs(figure.body.keypoints(figure.parameters) - figure.keypoints).max() < 1e-6


def test_an_instant_depends_on_its_index_and_not_on_what_came_before():
    director = job_with(count=2).director
    first, other, again = (director.cast(instant)[0].keypoints for instant in (5, 6, 5))
    assert (first == again).all() and (first != other).any()


def test_a_full_floor_is_an_error():
    with pytest.raises(InputError, match="floor is full"):
        job_with(count=200).director.cast(0)


def test_replay_keeps_places_identities_and_looks(tmp_path, body):
    people = {
        3: acted(body, talk, frames=4)[1] + np.array([1, 0.4, 0]),
        9: acted(body, walk, frames=4)[1] - np.array([0.8, 0, 0]),
    }
    people[3][2] = np.nan
    job = job_with(replay=write_skeletons(tmp_path / "event", people))
    casts = [job.director.cast(instant) for instant in range(5)]
    assert job.instants == 4 and [[figure.id for figure in cast] for cast in casts[:4]] == [[1, 2], [1, 2], [2], [1, 2]]
    for frame, cast in enumerate(casts[:4]):
        assert np.abs(cast[-1].keypoints - people[9][frame])[:19].mean() < 0.015
        assert abs(cast[-1].surface.vertices[:, 2].min()) < 1e-5
    assert (casts[0][1].parameters.shape == casts[3][1].parameters.shape).all()
    assert (casts[0][1].parameters.shape != casts[4][1].parameters.shape).any()


def test_partners_stay_together_but_not_inside_each_other(tmp_path, body):
    keypoints = acted(body, walk, frames=4)[1]
    job = job_with(
        motion=[write_skeletons(tmp_path / "event", {0: keypoints, 1: keypoints + np.array([0.2, 0, 0])})], count=2
    )
    for instant in range(3):
        pair = job.director.cast(instant)
        assert np.linalg.norm(pair[0].keypoints[18] - pair[1].keypoints[18]) < 0.8
        assert nearest_approach(pair, both("forearm", "hand")) > 0.005


def test_a_replay_outside_the_set_is_refused(tmp_path, body):
    with pytest.raises(InputError, match="event: happens outside"):
        job_with(replay=write_skeletons(tmp_path / "event", {0: acted(body, walk, frames=2)[1] + np.array([9, 0, 0])}))
