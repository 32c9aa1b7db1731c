"""Builders that turn raw releases into Hugging Face datasets with chains of anchors."""
