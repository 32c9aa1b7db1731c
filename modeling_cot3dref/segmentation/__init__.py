"""The segmenter, which cuts a raw point cloud into instances."""
