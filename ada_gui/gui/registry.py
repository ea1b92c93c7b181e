"""The workspaces, in the order of their tabs: from seeing what is in a dataset to scoring a model."""

from typing import Any

from ada_gui.gui.editor.workspace import EditorWorkspace
from ada_gui.gui.evaluate.workspace import EvaluateWorkspace
from ada_gui.gui.experiments.workspace import ExperimentsWorkspace
from ada_gui.gui.inspect.workspace import InspectWorkspace
from ada_gui.gui.overview.workspace import OverviewWorkspace
from ada_gui.gui.review.workspace import ReviewWorkspace
from ada_gui.gui.segment.workspace import SegmentWorkspace
from ada_gui.gui.train.workspace import TrainWorkspace
from ada_gui.gui.workspace import Workspace

WORKSPACES: list[type[Workspace[Any]]] = [
    OverviewWorkspace,
    EditorWorkspace,
    ReviewWorkspace,
    InspectWorkspace,
    TrainWorkspace,
    EvaluateWorkspace,
    ExperimentsWorkspace,
    SegmentWorkspace,
]
