import csv

import numpy as np
import pytest

from ada_gui.solver.metrics.resampling import resample
from ada_gui.workflows.experiment.bootstrap import score_of
from ada_gui.workflows.experiment.export import export_table
from ada_gui.workflows.experiment.table import Block, Outcome, Row, Score, Table, verdict


def row(name, gap):
    return Row(name, Outcome(Score(50, (40, 60)), (50.0, 50.0), gap, (0.01,), ("f",)), None, 94.2)


BLOCK = Block(
    "$x^$",
    "Top-1",
    (row("ADA", None), row("SSVM", Score(-3, (-5, -1))), row("SVM", Score(-0.01, (-2, 2)))),
    Score(90, (85, 95)),
    (90.0, float("nan")),
)


def test_the_verdict_claims_only_what_the_intervals_show():
    assert verdict(BLOCK) == "ADA is ahead of SSVM; level with SVM."


def test_class_names_stay_text_in_every_format(tmp_path):
    classes = ("=1+1", r"<b>a|b_\input{x}%[c](d)")
    export_table(Table("t", "Title", classes, (BLOCK,), "ImageNet", ("A note.",), {}), tmp_path)
    markdown, latex = (tmp_path / "t.md").read_text(), (tmp_path / "t.tex").read_text()
    assert r"| \<b>a\|b\_\\input{x}%[c]\(d) |" in markdown
    assert "| +0.0 [-2.0, +2.0] |" in markdown
    assert "other data: ImageNet" in markdown
    assert r"a\textbar{}b\_\textbackslash{}input\{x\}\%" in latex
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    assert [line["'=1+1"] for line in rows] == ["50.0", "50.0", "50.0", "90.0"]
    assert (rows[1]["minus_ada_high"], rows[3][classes[1]]) == ("-1", "")


def test_an_interval_has_the_binomial_width():
    hits = np.arange(400) % 2
    score = score_of(resample(400, np.random.default_rng(0)) @ hits / 400)
    assert score.value == 50
    assert score.interval == pytest.approx((45.1, 54.9), abs=0.6)
