"""The workspaces, in the order of their tabs: Inspect, Review, Train, Evaluate, Segment."""

from typing import Any

from ada_gui.gui.evaluate.workspace import EvaluateWorkspace
from ada_gui.gui.experiments.workspace import ExperimentsWorkspace
from ada_gui.gui.inspect.workspace import InspectWorkspace
from ada_gui.gui.review.workspace import ReviewWorkspace
from ada_gui.gui.segment.workspace import SegmentWorkspace
from ada_gui.gui.train.workspace import TrainWorkspace
from ada_gui.gui.workspace import Workspace

WORKSPACES: list[type[Workspace[Any]]] = [
    InspectWorkspace,
    ReviewWorkspace,
    TrainWorkspace,
    EvaluateWorkspace,
    ExperimentsWorkspace,
    SegmentWorkspace,
]
