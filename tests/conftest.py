import os

import pytest

from samples import SMALL
from virtualdome.bodies.free import free_body
from virtualdome.recipe import make_recipe
from virtualdome_blender import render


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["VIRTUALDOME_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def body():
    return free_body()


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """Tests that change it work on a copy."""
    return render(make_recipe(SMALL), tmp_path_factory.mktemp("rendered") / "data", workers=1)
