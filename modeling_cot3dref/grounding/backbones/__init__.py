"""Backbones, which fuse objects with words."""
