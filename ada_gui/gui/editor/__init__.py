"""The Editor workspace: one whole picture and its boxes."""
