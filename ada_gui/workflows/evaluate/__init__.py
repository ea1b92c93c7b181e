"""Score a model or any detector's results, and find the boxes behind each figure. See docs/evaluation.md."""

from ada_gui.workflows.evaluate.evaluation import Evaluation
from ada_gui.workflows.evaluate.export import as_text, save_scorecards, summary
from ada_gui.workflows.evaluate.run import Run, common_ground, covering_split
from ada_gui.workflows.evaluate.scorecard import Scorecard
from ada_gui.workflows.evaluate.sources import evaluate

__all__ = [
    "Evaluation",
    "Run",
    "Scorecard",
    "as_text",
    "common_ground",
    "covering_split",
    "evaluate",
    "save_scorecards",
    "summary",
]
