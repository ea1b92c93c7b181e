"""The Overview workspace: what a dataset holds, and what to do next."""
