"""`Scene`, box geometry, and reading users' files."""
