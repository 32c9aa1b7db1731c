"""Scoring a model through the public pipeline."""
