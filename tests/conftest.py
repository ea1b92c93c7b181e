import os
import shutil
import sys
from pathlib import Path

import platformdirs
import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Tolerances and batch sizes are the CPU's. test_device.py compares a GPU with it.
os.environ.setdefault("ADA_DEVICE", "cpu")

REAL_DATA = Path(os.environ.get("ADA_TEST_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Keep the tests' cache, settings, logs and reviews out of the user's own."""
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("ADA_CACHE_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
            patch.setenv(variable, str(tmp_path_factory.mktemp(variable.lower())))
        if sys.platform != "linux":  # Elsewhere, some or all of these folders ignore the variables.
            for kind, variable in (("config", "CONFIG"), ("data", "DATA"), ("log", "STATE")):
                folder = Path(os.environ[f"XDG_{variable}_HOME"]) / "ada"
                patch.setattr(platformdirs, f"user_{kind}_path", lambda *_, folder=folder, **__: folder)
        yield


@pytest.fixture(autouse=True)
def private_reviews(private_folders):
    """A review follows its pictures and labels, so one test's would turn up in the next."""
    yield
    shutil.rmtree(platformdirs.user_data_path("ada", appauthor=False) / "reviews", ignore_errors=True)


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("the public datasets are absent; point ADA_TEST_DATA at them")
    return REAL_DATA


@pytest.fixture(scope="session")
def sample_dataset():
    from ada_gui.core.resources import resource
    from ada_gui.formats import open_dataset

    return open_dataset(resource("sample"))


@pytest.fixture(scope="session")
def quick_options():
    """The real backbone and the real learners, on small pictures and for few steps."""
    from ada_gui.core.recipe import Recipe
    from ada_gui.workflows.train import TrainOptions

    return TrainOptions(recipe=Recipe(patches=120), effort=0.4, passes=3)


@pytest.fixture(scope="session")
def sample_training_set(sample_dataset, quick_options):
    from ada_gui.workflows.train import training_set

    return training_set(sample_dataset, quick_options)


@pytest.fixture(scope="session")
def sample_model(sample_training_set, quick_options):
    from ada_gui.workflows.train import fit

    return fit(sample_training_set, quick_options)
