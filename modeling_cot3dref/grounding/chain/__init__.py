"""Chain heads, which go from fused objects to anchors and a target."""
