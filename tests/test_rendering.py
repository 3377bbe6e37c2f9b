import shutil
import signal
import subprocess
import time

import psutil
import pytest

from samples import SMALL, SMALL_TOML, bvh_text, command, contents, run
from virtualdome.dataset import Dataset
from virtualdome.dataset.check import check_dataset
from virtualdome.errors import InputError
from virtualdome.images import read_photo
from virtualdome.recipe import make_recipe
from virtualdome.rendering import studio
from virtualdome_blender import preview, render


def test_workers_shards_and_extension_give_the_same_bytes(dataset, tmp_path):
    out = tmp_path / "data"
    assert render(make_recipe(SMALL | {"instants": 2}), out, shard=(1, 2)).instants() == [1]
    (out / "samples/.000002-killed").mkdir()
    kept = (out / "samples/000001").stat().st_ino
    render(make_recipe(SMALL), out, workers=2)
    assert contents(out) == contents(dataset.root) and (out / "samples/000001").stat().st_ino == kept
    assert not list(out.glob("samples/.*"))


def test_more_cameras_than_memory_keeps_gives_the_same_bytes(dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(studio, "BUDGET", 0)
    assert contents(render(make_recipe(SMALL), tmp_path / "data", workers=1).root) == contents(dataset.root)


def test_a_changed_recipe_or_input_is_refused_and_nothing_is_lost(tmp_path):
    (tmp_path / "a.bvh").write_text(bvh_text(2))
    table = SMALL | {
        "instants": 1,
        "render": {"engine": "none"},
        "people": {"count": 1, "motion": [tmp_path / "a.bvh"]},
    }
    before = contents(render(make_recipe(table), tmp_path / "data").root)
    with pytest.raises(InputError, match="different seed"):
        render(make_recipe(table | {"seed": 2}), tmp_path / "data")
    (tmp_path / "a.bvh").write_text(bvh_text(2, {("Head", "X"): 9}))
    with pytest.raises(InputError, match=r"different people\.motion"):
        render(make_recipe(table), tmp_path / "data")
    with pytest.raises(InputError, match="not empty"):
        render(make_recipe(table), tmp_path)
    assert contents(tmp_path / "data") == before


def test_the_preview_shows_what_is_rendered(dataset, tmp_path):
    picture = read_photo(preview(make_recipe(SMALL), tmp_path / "data"))
    assert (picture[24:96, :128] == dataset.samples()[0].image("rgb")[24:]).all()
    assert render(make_recipe(SMALL | {"instants": 1}), tmp_path / "data").instants() == [0]


@pytest.mark.parametrize(
    ("victim", "sign"), [("worker", signal.SIGKILL), ("parent", signal.SIGKILL), ("parent", signal.SIGINT)]
)
def test_a_killed_run_fails_leaves_no_worker_and_resumes(dataset, tmp_path, victim, sign):
    recipe, out = tmp_path / "recipe.toml", tmp_path / "data"
    recipe.write_text(SMALL_TOML.replace("instants = 4", "instants = 900"))
    job = subprocess.Popen(
        command("render", recipe, "--out", out, "--workers", 2),
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while job.poll() is None and not list(out.glob("samples/0*")):
        time.sleep(0.05)
    workers = psutil.Process(job.pid).children()
    (workers[0] if victim == "worker" else job).send_signal(sign)
    errors = job.communicate(timeout=60)[1]  # Workers hold the pipe open, so this also waits for them to end.
    assert job.returncode != 0 and "Traceback" not in errors
    assert ("a worker died" in errors) == (victim == "worker")
    assert check_dataset(Dataset(out)) == {}
    render(make_recipe(SMALL), out, workers=1)
    assert contents(dataset.root / "samples").items() <= contents(out / "samples").items()


def test_memory_and_open_files_are_flat(tmp_path):
    process, readings = psutil.Process(), []
    for instants in (10, 50):
        render(make_recipe(SMALL | {"instants": instants}), tmp_path / "data", workers=1)
        readings.append((process.memory_info().rss, process.num_fds()))
    assert readings[1][0] - readings[0][0] < 60e6 and readings[1][1] == readings[0][1]


def test_the_command_line_exits_2_on_bad_input_and_1_on_a_bad_sample(dataset, tmp_path):
    out = shutil.copytree(dataset.root, tmp_path / "data")
    (tmp_path / "recipe.toml").write_text("[cameras]\ncalibration = 'gone.json'")
    for arguments, message in [
        (["render", tmp_path / "recipe.toml", "--out", out], "gone.json: no such file"),
        (["render", tmp_path / "recipe.toml", "--out", out, "--shard", "2/2"], "--shard"),
        (["retarget", tmp_path / "recipe.toml", "--out", tmp_path / "fit.npz"], "recipe.toml: not a motion format"),
        (["check", tmp_path], "dataset.json: no such file"),
    ]:
        result = run(*arguments)
        assert result.returncode == 2 and message in result.stderr and "Traceback" not in result.stderr
    assert contents(out) == contents(dataset.root) and run("check", out).returncode == 0
    (out / "samples/000002/09_05.uv.png").unlink()
    result = run("check", out)
    assert result.returncode == 1 and "000002/09_05: uv.png" in result.stdout
