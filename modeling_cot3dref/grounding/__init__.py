"""The grounder: its inputs, encoders, backbones, chain head and results."""
