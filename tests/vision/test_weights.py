import huggingface_hub
import pytest

from ada_gui.core.errors import AdaError, Cancelled
from ada_gui.core.recipe import DINOV2
from ada_gui.vision import weights


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A hub that serves the wrong bytes, to a computer that has none."""
    asked = []

    def download(repository, name, *, revision, tqdm_class, **_):
        asked.append(revision)
        tqdm_class(total=5).update(5)
        (tmp_path / name).write_text("other")
        return str(tmp_path / name)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(weights, "kept_weights", lambda _: tmp_path / "kept")
    return asked


def test_the_backbone_is_asked_for_by_commit_and_other_bytes_are_refused(hub):
    with pytest.raises(AdaError, match="is damaged, or is not the"):
        weights.download_weights(DINOV2)
    assert hub == ["4610ca143709d58a633b6397a74412c2c3842454"]


def test_a_kept_copy_of_other_bytes_is_refused(hub, tmp_path):
    (tmp_path / "kept").write_text("other")
    with pytest.raises(AdaError, match="kept: is damaged"):
        weights.download_weights(DINOV2)


@pytest.mark.parametrize("fault", [Cancelled, AttributeError])
def test_a_fault_in_showing_progress_is_no_failed_download(hub, fault):
    def progress(step):
        if hub:
            raise fault

    with pytest.raises(fault):
        weights.download_weights(DINOV2, progress)
