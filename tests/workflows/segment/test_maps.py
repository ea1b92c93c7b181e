import numpy as np
import pytest
from PIL import Image

from ada_gui.cli.main import run_command
from ada_gui.core.errors import AdaError
from ada_gui.workflows import segment
from ada_gui.workflows.segment.tuning import Sample, tune
from tests.segments import make_maps, save


def test_best_beats_map_on_calibrated_maps(tmp_path):
    maps, masks = make_maps(tmp_path, range(12))
    corpus = segment.segment_maps(maps, masks=masks)
    assert segment.score(corpus).decoders["best"].interval[0] > 0.005
    assert (corpus.labels(3, "map") == np.load(maps / "003.npy").argmax(axis=0)).all()


def test_held_out_maps_mend_an_overconfident_network(tmp_path):
    (maps, masks), held_out = make_maps(tmp_path / "a", range(8)), make_maps(tmp_path / "b", range(8, 20))
    for file in tmp_path.rglob("*.npy"):
        np.save(file, 3 * np.log(np.load(file).clip(1e-9)))
    plain, tuned = (
        segment.score(segment.segment_maps(maps, masks=masks, logits=True, held_out=held))
        for held in (None, held_out)
    )
    assert tuned.corpus.tuning.scale == pytest.approx(1 / 3, abs=0.05)
    assert tuned.reliability.error < plain.reliability.error / 3
    assert tuned.decoders["best"].mean_iou > plain.decoders["best"].mean_iou


def test_best_falls_back_when_held_out_pictures_punish_its_flips():
    # No temperature or prior can say that class 1 is never there at 0.45 and yet often there at 0.2.
    q = np.array([[0.55, 0.45], [0.8, 0.2], [0.1, 0.9], [0.999, 0.001]])
    counts = np.array([[40.0, 0], [20, 30], [0, 30], [3000, 0]])
    tuning = tune([Sample(q, counts.sum(axis=1), counts)] * 20)
    assert tuning.trust < 1
    assert tuning.best_iou >= tuning.map_iou


def test_masks_of_another_size_or_other_classes_are_refused(tmp_path):
    maps, masks = make_maps(tmp_path, range(2))
    save(masks / "001.png", np.full((30, 40), 5, np.uint8))
    with pytest.raises(AdaError, match="the maps have 3"):
        segment.segment_maps(maps, masks=masks)
    save(masks / "001.png", np.zeros((60, 80), np.uint8))
    with pytest.raises(AdaError, match=r"001\.png: is 80 x 60"):
        segment.segment_maps(maps, masks=masks)


def test_the_command_line(tmp_path, capsys):
    maps, masks = make_maps(tmp_path, range(3))
    assert (
        run_command("segment", ["decode", str(maps), "-o", str(tmp_path / "a"), "--masks", str(masks)]) == 0
    )
    assert "best - map: +" in capsys.readouterr().out
    assert run_command("segment", ["decode", str(maps), "-o", str(tmp_path / "b")]) == 0
    scored, blind = (np.asarray(Image.open(tmp_path / name / "002.png")) for name in "ab")
    assert (scored == blind).all()
