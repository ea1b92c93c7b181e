"""The lift: a small network, fitted to each dataset, from frozen patch features to proposals and phi.

Inside this package, boxes are in patches rather than pixels.
"""
