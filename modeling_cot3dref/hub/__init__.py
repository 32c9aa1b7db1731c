"""What makes our models transformers models: base classes, and the code that is saved with them."""
