"""True statements that tell an object from its rivals."""
