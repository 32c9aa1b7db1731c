"""Localization datasets."""
