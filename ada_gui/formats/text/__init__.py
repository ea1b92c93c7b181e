"""Text files with a box in pixels on each line."""
