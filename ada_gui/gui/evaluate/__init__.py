"""The Evaluate workspace: from a figure to the pictures behind it."""
