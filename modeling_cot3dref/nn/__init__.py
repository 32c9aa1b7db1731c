"""Layers that several models use. They know no model's configuration."""
