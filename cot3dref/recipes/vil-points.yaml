# ViL3DRel in its three stages, with its own optimiser: PointNet++, a teacher on true labels, then the student.
base: mvt-points
model:
  backbone: vil
  point_widths: [[64, 64, 128], [128, 128, 256], [256, 512, 768]]
  freeze_object_encoder: true
  num_heads: 12
  object_class_weight: 1
  text_class_weight: 1
  referring_weight: 1
batch_size: 64
optimizer:
  learning_rate: 5.0e-4
  rate_factors: {text_encoder: 0.1}
  weight_decay: 0.01
  betas: [0.9, 0.98]
  max_grad_norm: 5
  warmup_share: 0.1
  schedule: cosine
point_encoder:
  batch_size: 8
  optimizer:
    learning_rate: 1.0e-3
teacher:
  epochs: 50
  batch_size: 128
