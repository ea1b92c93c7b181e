"""One notion of the same scene, for holdouts, folds, splits and faults. docs/copies.md explains it."""

from ada_gui.workflows.copies.dividing import scene_keys
from ada_gui.workflows.copies.links import Links, members

__all__ = ["Links", "members", "scene_keys"]
