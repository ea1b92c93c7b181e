"""Pixels in, features out: the only package that uses torch and OpenCV."""

import os

# Read when torch loads. Older releases lack a few operators on Apple's GPUs, such as `linalg.solve`.
os.environ.setdefault("PYTORCH_ENABLE_MPS_FALLBACK", "1")
