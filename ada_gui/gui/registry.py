"""The workspaces, in the order of their tabs: Inspect, Review, Train, Evaluate, Segment."""

from typing import Any

from ada_gui.gui.workspace import Workspace

WORKSPACES: list[type[Workspace[Any]]] = []
