"""What ADA does, as plain functions. The window, the CLI and Python callers all run these."""
