"""Model folders: the bundled ones, exported ones, and their way to the Hub."""
