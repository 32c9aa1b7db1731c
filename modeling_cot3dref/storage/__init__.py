"""Writing files and folders whole or not at all, and reporting what went wrong with them."""
