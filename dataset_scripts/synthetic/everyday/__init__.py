"""Sentences as people say them at home: short, without a name, about several things, or about none."""
