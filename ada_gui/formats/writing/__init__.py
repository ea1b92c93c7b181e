"""What every writer shares: the plan of an export, and the names of its files."""
