"""Class masks and probability maps, for segmentation."""
