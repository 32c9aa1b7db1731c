"""The checkpoints of the paper's authors, in our format."""
