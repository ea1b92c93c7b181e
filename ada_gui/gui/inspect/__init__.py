"""The Inspect workspace: one annotation's game, live."""
