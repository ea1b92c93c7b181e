"""COCO JSON, and LVIS."""
