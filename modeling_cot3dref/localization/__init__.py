"""The localizer, which finds a described position in a city."""
