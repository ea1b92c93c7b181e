"""Records and small helpers that every other layer shares."""
