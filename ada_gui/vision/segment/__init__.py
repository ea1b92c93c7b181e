"""The parts of segmentation that look at pixels."""
