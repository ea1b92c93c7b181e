"""Text files with a box in pixels on each line: KITTI, DOTA, VisDrone, MOT, and a name with four numbers."""
