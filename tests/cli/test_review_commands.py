import csv
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ada_gui.cli import audit
from ada_gui.cli.main import run_command
from ada_gui.formats import WRITABLE_FORMATS, open_dataset, write_dataset
from ada_gui.labels.audits import last_audit
from ada_gui.labels.decisions import Decision, Target
from ada_gui.labels.findings import Findings
from ada_gui.labels.findings_file import read_findings
from ada_gui.workflows.faults import find_faults
from ada_gui.workflows.review import Filter, Queue, Review, items
from tests.labels import PETS, PETS_CORRECTED, labels_of, make, pets_audit, write_coco


def ada(name, *words):
    return run_command(name, list(map(str, words)))


def accepted(dataset, path):
    queue = Queue(Review(dataset, path), pets_audit())
    queue.decide({item.target: items.accept(item, None) for item in map(queue.item, queue.select(Filter()))})
    return path


@pytest.fixture
def scored(monkeypatch):
    """Known scores: these tests are about what the command does with them."""
    monkeypatch.setattr(audit, "audit_and_remember", lambda *_, **__: pets_audit())


@pytest.mark.parametrize(("flags", "count"), [([], 4), (["--all"], 6), (["--threshold", "0.75"], 2)])
def test_audit_writes_the_flagged_findings_or_all(tmp_path, scored, flags, count):
    assert ada("audit", write_coco(tmp_path), "-o", tmp_path / "f.json", *flags) == 0
    assert len(json.loads((tmp_path / "f.json").read_text())) == count


def test_audit_summarises(tmp_path, scored, capsys):
    ada("audit", write_coco(tmp_path), "--json")
    summary = json.loads(capsys.readouterr().out)
    assert (summary["flagged"], summary["not_judged"]) == (4, {"dog": "too few examples"})
    assert summary["ambiguity"] == pytest.approx({"cat": 0.3, "dog": 0.1})
    ada("audit", write_coco(tmp_path))
    assert "0.90  a.png: Too far left." in capsys.readouterr().out


@pytest.mark.parametrize(("limit", "status"), [("4", 0), ("3", 3), ("80%", 0), ("79%", 3), ("0", 3)])
def test_audit_fails_a_ci_job_over_the_limit(tmp_path, scored, limit, status):
    assert ada("audit", write_coco(tmp_path), "--fail-above", limit) == status


def test_what_a_review_kept_does_not_fail_the_job(tmp_path):
    dataset = make(tmp_path, {"a.png": PETS["c.png"] * 2})
    gate = (dataset.source, "--faults-only", "--fail-above", "0")
    assert ada("audit", *gate) == 3
    Review(dataset, tmp_path / "r").decide({fault.target: Decision("keep") for fault in find_faults(dataset)})
    assert ada("audit", *gate, "--review", tmp_path / "r") == 0


def test_findings_never_replace_the_labels(tmp_path, scored, capsys):
    labels = write_coco(tmp_path)
    for source in (labels, tmp_path):
        assert ada("audit", source, "-o", labels) == 1
        assert "would be overwritten" in capsys.readouterr().err
    assert labels_of(open_dataset(labels)) == PETS


def test_the_report_stands_alone_and_names_stay_text(tmp_path):
    name = '<script>alert("x")</script>{{ 7*7 }}'
    labels = write_coco(tmp_path, {"a&b.png": [(name, (10, 10, 60, 50))] * 2})
    assert ada("audit", labels, "--faults-only", "--report", tmp_path / "r.html") == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert (
        "<script" not in page and "&lt;script&gt;" in page and "{{ 7*7 }}" in page and "a&amp;b.png" in page
    )
    links = re.findall(r'(?:href|src)="([^",]*)', page)
    assert {link for link in links if link[0] != "#"} == {"data:image/jpeg;base64"}


@pytest.mark.parametrize("format", WRITABLE_FORMATS)
def test_apply_writes_the_corrections_in_any_format(tmp_path, format):
    dataset = make(tmp_path / "pets")
    source = dataset.source.read_bytes()
    assert (
        ada("apply", dataset.source, accepted(dataset, tmp_path / "r"), tmp_path / "out", "--to", format) == 0
    )
    written = labels_of(open_dataset(tmp_path / "out"))
    # VOC's pictures are JPEGs.
    assert {f"{Path(name).stem}.png": boxes for name, boxes in written.items()} == PETS_CORRECTED
    assert dataset.source.read_bytes() == source


def test_apply_lists_its_changes_and_leaves_the_rest_as_it_was(tmp_path):
    extra = {"segmentation": [[80, 20, 140, 20, 140, 90]], "mood": {"tail": "up"}}
    dataset = make(tmp_path / "pets", {**PETS, "a.png": [PETS["a.png"][0], (*PETS["a.png"][1], extra)]})
    review = accepted(dataset, tmp_path / "r")
    Review(dataset, review).decide({Target("box", 4): Decision("change", "=1+1")})
    assert ada("apply", dataset.source, review, tmp_path / "out.json") == 0
    before, after = (json.loads(path.read_text()) for path in (dataset.source, tmp_path / "out.json"))
    assert after["annotations"][1] == before["annotations"][1]
    assert [each["id"] for each in after["annotations"]] == [1, 2, 3, 5, 6]
    assert [(each["id"], each["name"]) for each in after["categories"]] == [
        (1, "cat"),
        (2, "dog"),
        (3, "=1+1"),
    ]
    with (tmp_path / "out.json.changes.csv").open(encoding="utf-8-sig") as file:
        rows = [
            (row["change"], row["annotation_id"], row["new_class"], row["new_x1"])
            for row in csv.DictReader(file)
        ]
    assert rows == [
        ("moved", "1", "cat", "12.0"),
        ("relabelled", "3", "dog", "20.0"),
        ("deleted", "4", "", ""),
        ("added", "6", "cat", "125.0"),
        ("relabelled", "5", "'=1+1", "30.0"),
    ]


def test_apply_says_which_decisions_no_longer_apply(tmp_path, capsys):
    review = accepted(make(tmp_path / "pets"), tmp_path / "r")
    edited = write_coco(tmp_path / "pets", {**PETS, "a.png": []})
    assert ada("apply", edited, review, tmp_path / "out", "--strict") == 1
    assert not (tmp_path / "out").exists()
    assert ada("apply", edited, review, tmp_path / "out") == 0
    assert "a.png, cat box at 10, 10, 60, 50" in capsys.readouterr().err
    assert "not applied,a.png" in (tmp_path / "out.changes.csv").read_text(encoding="utf-8")


def test_apply_refuses_to_replace_its_inputs_or_to_use_another_datasets_review(tmp_path):
    dataset = make(tmp_path / "pets")
    review = accepted(dataset, tmp_path / "r.json")
    for out in (dataset.source, dataset.source.parent, review):
        assert ada("apply", dataset.source, review, out) == 1
    assert (
        ada("apply", write_coco(tmp_path / "other", {"x.png": PETS["a.png"]}), review, tmp_path / "out") == 1
    )
    assert ada("apply", dataset.source, tmp_path / "absent", tmp_path / "out") == 1
    assert labels_of(open_dataset(dataset.source)) == PETS


def test_compare_prints_agreement_and_writes_findings_and_a_report(tmp_path, capsys):
    first, second = (
        make(tmp_path / "old"),
        write_coco(tmp_path / "new", {**PETS, "c.png": [("fox", (30, 30, 120, 110))]}),
    )
    assert (
        ada(
            "compare",
            first.source,
            second,
            "--json",
            "-o",
            tmp_path / "f.json",
            "--report",
            tmp_path / "r.html",
        )
        == 0
    )
    assert json.loads(capsys.readouterr().out)["agreement"] == 0.8
    ranking = read_findings(tmp_path / "f.json", first)
    assert [ranking.classes[label] for label in ranking.label] == ["fox"]
    assert "80.0%" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert ada("compare", first.source) == 1


def test_a_splits_audit_does_not_replace_a_wider_one(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("ada_gui.workflows.audit.audit", lambda dataset, **_: Findings.of(dataset))
    dataset = replace(make(tmp_path / "pets"), splits={"train": np.array([0, 1]), "test": np.array([2])})
    write_dataset(dataset, tmp_path / "voc", "voc")
    for words, title in ((["--split", "test"], "1"), ([], "3"), (["--split", "test"], "3")):
        assert ada("audit", tmp_path / "voc", *words) == 0
        assert last_audit(Review(open_dataset(tmp_path / "voc")))[1].title.startswith(f"Audit of {title} ")
    assert capsys.readouterr().err.count("not kept for the window") == 1


@pytest.mark.parametrize(("judged", "status"), [(0, 3), (2, 3), (3, 0)])
def test_a_gate_over_mostly_unjudged_boxes_does_not_pass(tmp_path, monkeypatch, capsys, judged, status):
    silence = lambda dataset, **_: Findings.of(dataset, judged=np.arange(5) < judged)  # noqa: E731
    monkeypatch.setattr("ada_gui.workflows.audit.audit", silence)
    labels, report = write_coco(tmp_path / "pets"), tmp_path / "r.html"
    assert ada("audit", labels, "--fail-above", "10", "--report", report) == status
    assert capsys.readouterr().out.startswith(f"The audit judged {judged} of 5 boxes ({20 * judged}%).")
    assert f"{20 * judged}%" in report.read_text() and ("not have noticed" in report.read_text()) == bool(
        status
    )
    assert ada("audit", labels, "--json") == 0
    assert json.loads(capsys.readouterr().out)["judged_share"] == judged / 5
    assert last_audit(Review(open_dataset(labels)))[1].coverage == (judged, 5)
    assert ada("audit", labels, "--fail-above", "10", "--faults-only") == 0
