import pickle

import numpy as np
import pytest
import torch
from smplx.lbs import lbs

from samples import SMALL, bvh_text, painted_labels
from smpl_models import BONES, model_arrays, write_pickle, write_template
from virtualdome.axes import FROM_Y_UP
from virtualdome.bodies import read_body
from virtualdome.bodies.body import Parameters, shaped
from virtualdome.dataset.check import check_dataset
from virtualdome.errors import InputError
from virtualdome.images import write_image
from virtualdome.motion.source import Source
from virtualdome.pictures import PALETTE
from virtualdome.recipe import make_recipe
from virtualdome.retargeting.fit_file import joint_errors, retarget_files
from virtualdome_blender import render


@pytest.fixture(scope="module")
def models(body):
    return {kind: model_arrays(body, kind) for kind in BONES}


@pytest.mark.parametrize(("kind", "protocol"), [("smpl", 0), ("smpl", 2), ("smpl", 5), ("smplh", 2), ("smplx", None)])
def test_vertices_match_smplx(models, tmp_path, kind, protocol):
    arrays, rng = models[kind][0], np.random.default_rng(0)
    np.savez(
        tmp_path / "model.npz", **arrays, part2num=np.array({"Body": 1})
    )  # The official npz has a pickle in it too.
    body = read_body(
        tmp_path / "model.npz" if protocol is None else write_pickle(tmp_path / "model.pkl", arrays, protocol)
    )
    shape, pose = rng.normal(size=10), rng.normal(0, 0.5, (len(body.parents), 3))
    given = {key: torch.tensor(value.astype(float)) for key, value in arrays.items()}
    theirs, _ = lbs(
        torch.tensor(shape)[None], torch.tensor(pose).reshape(1, -1), given["v_template"], given["shapedirs"],
        given["posedirs"].flatten(0, 1).T, given["J_regressor"], torch.tensor(body.parents), given["weights"],
    )  # fmt: skip
    ours = body.posed(
        shaped(body.vertices, shape),
        body.weights,
        np.arange(len(body.weights)),
        Parameters(shape, pose @ FROM_Y_UP.T, np.zeros(3)),
    )
    assert np.abs(ours @ FROM_Y_UP - theirs[0].numpy()).max() < 1e-5


def test_a_pickle_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    (tmp_path / "model.pkl").write_bytes(pickle.dumps({"f": Trap()}))
    with pytest.raises(InputError, match=r"model\.pkl: holds _?io\.open"):
        read_body(tmp_path / "model.pkl")
    assert not (tmp_path / "sprung").exists()


def test_a_broken_model_or_the_wrong_template_is_named(models, tmp_path):
    arrays, uv = models["smpl"]
    path = write_pickle(tmp_path / "model.pkl", arrays)
    with pytest.raises(InputError, match=r"uv\.obj: is not this body's mesh"):
        read_body(path, write_template(tmp_path / "uv.obj", arrays | {"f": arrays["f"][1:]}, uv[1:]))
    with pytest.raises(InputError, match="posedirs must"):
        read_body(write_pickle(tmp_path / "other.pkl", arrays | {"posedirs": arrays["posedirs"][..., 1:]}))
    path.write_bytes(path.read_bytes()[:90000])
    with pytest.raises(InputError, match=r"model\.pkl: .*truncated"):
        read_body(path)


@pytest.mark.parametrize("kind", BONES)
def test_it_is_retargeted_dressed_and_labelled_as_the_free_body_is(models, tmp_path, kind):
    path = write_pickle(tmp_path / "model.pkl", models[kind][0])
    (tmp_path / "a.bvh").write_text(bvh_text(3, {("LeftForeArm", "Y"): -70}))
    assert (
        joint_errors(retarget_files([Source(tmp_path / "a.bvh")], tmp_path / "fit.npz", read_body(path)), 0).mean()
        < 0.02
    )
    dataset = render(make_recipe(SMALL | {"people": {"body": path}, "render": {"engine": "none"}}), tmp_path / "data")
    assert check_dataset(dataset) == {} and dataset.header.atlas == "none"
    assert set(np.unique([sample.image("semantic") for sample in dataset.samples()])) == set(range(1, 9))
    assert set(np.unique(dataset.samples()[0].image("uv")[..., 2])) == {0, 255}


def test_a_template_gives_it_an_atlas_and_scanned_textures(models, tmp_path):
    arrays, uv = models["smpl"]
    files = {
        "body": write_pickle(tmp_path / "model.pkl", arrays),
        "uv": write_template(tmp_path / "uv.obj", arrays, uv),
    }
    body = read_body(*files.values())
    assert np.allclose(body.uv, uv, atol=1e-6)
    (tmp_path / "scans").mkdir()
    write_image(tmp_path / "scans/a.semantic.png", labels := painted_labels(body))
    write_image(tmp_path / "scans/a.png", PALETTE[labels])
    people = files | {"wardrobe": tmp_path / "scans", "wardrobe_share": 1}
    dataset = render(make_recipe(SMALL | {"instants": 1, "people": people}), tmp_path / "data")
    sample = dataset.samples()[0]
    u, v, _ = (sample.image("uv")[sample.image("instance") > 0] / 65535.1).T
    assert (
        labels[((1 - v) * 255.99).astype(int), (u * 256).astype(int)]
        == sample.image("semantic")[sample.image("instance") > 0]
    ).mean() > 0.995
    assert check_dataset(dataset) == {} and dataset.header.atlas.startswith("smpl")
