# LAR with the paper's settings.
base: mvt-points
model:
  backbone: lar
  point_widths: [[64, 64, 128], [128, 128, 256], [256, 512, 768]]
  num_heads: 12
  intermediate_size: 3072
