"""The keys that several workspaces offer. Each means the same on every page; any other key has one use."""

from enum import StrEnum


class Key(StrEnum):
    NEXT = "]; PgDown"
    """Picture, finding or case: whatever the page lists."""
    PREVIOUS = "[; PgUp"
    NEXT_BOX = "."
    PREVIOUS_BOX = ","
    ACCEPT = "A"
    KEEP = "K"
    DELETE = "D; Del"
    RELABEL = "R"
    WITHDRAW = "U"
    DRAW = "N"
    EDITOR = "F"
    """To the whole picture in the editor, and from there back."""
    GAME = "G"
    ZOOM_TO_BOX = "Z"
    FIT = "Shift+Z"
    FIND = "Ctrl+F"
    NEXT_VIEW = "V"
    STEP_ON = "Alt+Right"
    """Through the steps of an algorithm."""
    STEP_BACK = "Alt+Left"
    FIRST_LAYER = "Alt+1"
