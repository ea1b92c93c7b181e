import zipfile
from dataclasses import replace

import numpy as np
import pytest

from ada_gui.core import model as model_module
from ada_gui.core.archive import write_document
from ada_gui.core.errors import AdaError
from ada_gui.core.model import Model, Training, load_model, save_model, starter_model, with_weights
from ada_gui.core.recipe import PAPER


@pytest.fixture
def model():
    record = Training("bääs", "Two images.", 3, objective=(0.5, 0.25), seen=frozenset({"ab", "cd"}))
    return Model(
        ("猫", "<b>dog"), PAPER, "ssvm", 0.7, "f", record, np.eye(2, 3), np.ones((2, 4)), {"w": np.ones(2)}
    )


def test_a_model_comes_back_whole(model, tmp_path):
    save_model(model, tmp_path / "m.ada")
    loaded = load_model(tmp_path / "m.ada")
    for name, value in vars(model).items():
        np.testing.assert_equal(getattr(loaded, name), value)


def test_the_pictures_seen_are_stored_in_one_order(model, tmp_path):
    seen = [f"{number:02}" for number in range(30)]
    save_model(replace(model, training=Training(seen=frozenset(seen))), tmp_path / "m.ada")
    assert '","'.join(seen).encode() in (tmp_path / "m.ada").read_bytes()


def test_a_newer_format_is_named(model, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_module, "FORMAT_VERSION", 99)
        save_model(model, tmp_path / "m.ada")
    with pytest.raises(AdaError, match=r"newer ADA \(format 99"):
        load_model(tmp_path / "m.ada")


def test_other_files_are_refused_in_words(model, tmp_path):
    path = tmp_path / "m.ada"
    path.write_text("{}")
    with pytest.raises(AdaError, match="not an ADA file"):
        load_model(path)
    write_document(path, "segmentation model", 1, {}, {})
    with pytest.raises(AdaError, match="holds a segmentation model"):
        load_model(path)
    save_model(replace(model, theta=np.full((2, 3), np.nan)), path)
    with pytest.raises(AdaError, match="damaged"):
        load_model(path)


def test_pickled_arrays_are_never_loaded(model, tmp_path):
    save_model(model, tmp_path / "m.ada")
    with zipfile.ZipFile(tmp_path / "m.ada", "a") as archive, archive.open("lift.extra.npy", "w") as member:
        np.save(member, np.array([{"harmless": 1}], object))
    with pytest.raises(AdaError, match="not an ADA file"):
        load_model(tmp_path / "m.ada")


def test_a_model_refuses_other_backbone_weights(tmp_path):
    (tmp_path / "other.safetensors").write_bytes(b"other")
    with pytest.raises(AdaError, match="not the weights"):
        with_weights(starter_model(), tmp_path / "other.safetensors")
