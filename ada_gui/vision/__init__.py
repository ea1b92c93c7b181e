"""Pixels in, features out: the only package that uses torch and OpenCV."""
