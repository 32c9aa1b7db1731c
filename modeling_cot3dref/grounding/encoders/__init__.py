"""Encoders of sentences, labels and points."""
