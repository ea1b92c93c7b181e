import json
from dataclasses import replace

import numpy as np
import pytest

from ada_gui.cli.main import run_command
from ada_gui.core.errors import AdaError, Cancelled
from ada_gui.core.progress import silent
from ada_gui.formats import open_dataset
from ada_gui.workflows.experiment import (
    DESIGNS,
    ExperimentOptions,
    bench,
    experiment,
    experiments,
    extraction_needed,
)
from ada_gui.workflows.experiment.designs import Comparison, on_backbone
from ada_gui.workflows.experiment.sampling import choose_images, divide, sample_images, under_condition
from tests.experiments import tiny_recipe, write_squares


@pytest.fixture(scope="module")
def squares(tmp_path_factory):
    return open_dataset(write_squares(tmp_path_factory.mktemp("squares")))


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    return ExperimentOptions(
        recipe=tiny_recipe(tmp_path_factory.mktemp("net")), l2_grid=(1e-4, 1e-2), passes=1
    )


@pytest.fixture
def fitted(monkeypatch):
    """The options of every model that gets trained."""
    calls, fit = [], bench.fit

    def recording(data, options, *, progress):
        model = fit(data, options, progress=progress)
        calls.append(options)
        return model

    monkeypatch.setattr(bench, "fit", recording)
    return calls


def parts_of(dataset, options):
    return divide(*choose_images(dataset, options, silent), options.seed, silent)


def test_every_experiment_runs_and_each_method_gets_the_same_budget(squares, options, tmp_path, fitted):
    tables = experiments(list(DESIGNS), squares, tmp_path, options)
    assert [table.name for table in tables] == list(DESIGNS)
    assert [row.name for row in tables[0].blocks[0].rows] == ["ADA", "Softmax", "SSVM"]
    assert tables[0].blocks[0].rows[0].printed == 94.2
    assert tables[0].blocks[0].rows[0].tuned.mean.value > 80
    budgets = {}
    for each in fitted:
        budgets.setdefault(replace(each, l2=1), set()).add(each.l2)
    assert all(tried == set(options.l2_grid) for tried in budgets.values())
    for block in (block for table in tables for block in table.blocks):
        ada, *baselines = (row.tuned for row in block.rows)
        for outcome in baselines:
            assert outcome.versus_ada.value == pytest.approx(outcome.mean.value - ada.mean.value)
    saved = json.loads((tmp_path / "table5.json").read_text())["settings"]
    assert (saved["seed"], saved["recipe"]["backbone"]) == (0, "test_resnet")
    assert {path.suffix for path in tmp_path.glob("stress.*")} == {
        ".md",
        ".tex",
        ".csv",
        ".json",
        ".png",
        ".pdf",
    }
    assert extraction_needed(["table1"], squares, options).images == 0


def test_a_cancelled_run_resumes_to_the_same_table(squares, options, tmp_path, fitted):
    def cancel_after_two(step):
        if len(fitted) == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        experiment("table1", squares, tmp_path / "a", options, progress=cancel_after_two)
    assert not list((tmp_path / "a").glob("table1.*"))
    resumed = experiment("table1", squares, tmp_path / "a", options)
    assert len(fitted) == 6
    for saved in list((tmp_path / "a" / "runs").glob("*/*"))[::2]:
        saved.write_bytes(b"damaged")
    assert experiment("table1", squares, tmp_path / "a", options) == resumed
    assert experiment("table1", squares, tmp_path / "b", options) == resumed


def moved(dataset, image_ids):
    chosen = np.isin([dataset.images[index].id for index in dataset.annotations.image], image_ids)
    boxes = dataset.annotations.boxes + 25 * chosen[:, None]
    return replace(dataset, annotations=replace(dataset.annotations, boxes=boxes))


def test_test_labels_choose_nothing_and_edited_training_labels_retrain(squares, options, tmp_path, fitted):
    def choices(table):
        return [(row.tuned.l2, row.tuned.decoder) for row in table.blocks[0].rows]

    first = experiment("table1", squares, tmp_path, options)
    images = first.settings["images"]
    second = experiment("table1", moved(squares, images["test"]), tmp_path, options)
    assert choices(second) == choices(first)
    assert second.blocks[0].oracle != first.blocks[0].oracle
    assert len(fitted) == 6
    experiment("table1", moved(squares, images["training"][:1]), tmp_path, options)
    assert len(fitted) == 12


@pytest.mark.parametrize(
    "splits", [{}, {"train": np.arange(32)}, {"train": np.arange(20), "val": np.arange(16, 32)}]
)
def test_no_picture_is_in_two_parts_even_under_two_names(squares, options, splits):
    twins = [
        *squares.images[:28],
        *(type(i)(100 + i.id, i.name, i.path, 128, 96) for i in squares.images[:4]),
    ]
    parts = parts_of(replace(squares, images=twins, splits=splits), options)
    paths = [{image.path for image in part.images} for part in vars(parts).values()]
    assert all(paths)
    assert sum(map(len, paths)) == len(set.union(*paths))


def test_a_sample_takes_the_classes_in_turn_and_is_nested(squares):
    small, large = (sample_images(squares, np.arange(2), count, 3) for count in (6, 20))
    assert small.class_counts() == {"red": 3, "blue": 3}
    assert small.images == large.images[:6]


def test_noise_and_scarcity_leave_the_test_images_alone(squares, options):
    parts = parts_of(squares, options)
    changed = under_condition(parts, Comparison((), 0.5, images_per_class=2, noise=0.1), 0)
    assert changed.test is parts.test
    assert len(changed.training.images) == 4
    assert not np.allclose(changed.validation.annotations.boxes, parts.validation.annotations.boxes)


def test_printed_figures_follow_the_backbone():
    (comparison,) = DESIGNS["table6"].comparisons
    assert [arm.printed for arm in on_backbone(comparison, "resnet101").arms] == [71.3, 66.5, None]
    assert on_backbone(comparison, "vgg16.tv_in1k").arms[0].printed == 67.9
    assert on_backbone(comparison, "resnet50.a1_in1k").arms[0].printed is None


@pytest.mark.parametrize("count", [0, 1, 3])
def test_too_few_images_are_explained(squares, options, tmp_path, count):
    with pytest.raises(AdaError, match="too few labelled images"):
        experiment("table1", squares.subset(range(count)), tmp_path, options)


def test_the_command_runs_table_6_on_each_backbone(squares, options, tmp_path, capsys):
    other = tiny_recipe(tmp_path, "test_vit")
    backbones = f"test_resnet={options.recipe.weights},test_vit={other.weights}"
    words = ["6", str(squares.source), "-o", str(tmp_path / "out"), "--recipe", "paper", "--l2", "0.01"]
    assert run_command("experiment", [*words, "--backbones", backbones, "--proposal-count", "20"]) == 0
    printed = capsys.readouterr()
    assert printed.out == (tmp_path / "out" / "table6.md").read_text()
    assert "## test\\_vit" in printed.out
    assert "MB of disk" in printed.err
