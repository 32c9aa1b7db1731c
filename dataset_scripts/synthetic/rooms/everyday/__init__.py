"""Rooms as people have them: lived in, scanned or typed, labelled in their own way, and joined into homes."""
