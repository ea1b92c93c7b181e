"""Which pictures show the same scene, from their keypoints: a quick search, and then a geometric proof."""
