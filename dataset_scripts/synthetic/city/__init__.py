"""Generated cities."""
