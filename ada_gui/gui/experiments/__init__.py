"""Evaluate > Experiments: the paper's tables, rerun on the open dataset."""
