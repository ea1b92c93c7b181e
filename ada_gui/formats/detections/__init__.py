"""A detector's results in files."""
