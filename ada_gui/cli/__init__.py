"""The `ada` subcommands: thin faces on the workflows."""
