"""The words of generated sentences."""
