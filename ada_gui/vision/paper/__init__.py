"""The paper's recipe: a few hundred proposals per picture, each described by an image classifier."""

from ada_gui.vision.paper.describer import PaperDescriber
from ada_gui.vision.paper.proposals import Proposer

__all__ = ["PaperDescriber", "Proposer"]
