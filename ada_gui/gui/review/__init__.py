"""The Review workspace: findings, and one key for each decision."""
