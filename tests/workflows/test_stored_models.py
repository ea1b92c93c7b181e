"""One model of each format version, which every release must open and run to the same boxes."""

import json
from pathlib import Path

import numpy as np
import pytest

from ada_gui.core.model import FORMAT_VERSION, load_model
from ada_gui.workflows.predict import predict

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_model_still_finds_what_it_found(version, sample_dataset):
    model = load_model(FIXTURES / f"model-v{version}.ada")
    expected = json.loads((FIXTURES / f"model-v{version}.json").read_text())
    assert (model.classes, len(model.training.seen)) == (("cat", "cup", "horse", "person"), 48)
    found = predict(model, sample_dataset.subset([sample_dataset.find_image(expected["image"])]))
    confident = found.scores > 0.5
    assert found.label[confident].tolist() == expected["labels"]
    np.testing.assert_allclose(found.boxes[confident], expected["boxes"], atol=3)
    np.testing.assert_allclose(found.scores[confident], expected["scores"], atol=0.05)
