"""Proposing boxes for the pictures that are not labelled yet."""
