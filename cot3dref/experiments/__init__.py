"""Experiments of several training runs."""
