"""ADA: a bounding box as a game between a predictor and an adversarial annotator."""

__version__ = "0.1.0"
