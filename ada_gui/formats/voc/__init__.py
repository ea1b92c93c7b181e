"""Pascal VOC and ImageNet XML."""
