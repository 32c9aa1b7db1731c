"""Pictures of a chain in its room and of a position on its map."""
