# A narrow MVT on points, which learns generated rooms in minutes on one core.
model:
  object_encoder: points
  backbone: mvt
  point_widths: [[16, 32], [32, 64], [64, 128]]
  freeze_object_encoder: true
  hidden_size: 64
  intermediate_size: 128
  num_layers: 2
  chain_length: 3
  chain_intermediate_size: 128
  dropout: 0
text_layers: 2
epochs: 1
batch_size: 64
data:
  sentences_per_scene: 8
  points_per_object: 96
augment:
  quarter_turn: 1.0
optimizer:
  learning_rate: 4.0e-3
validation:
  times: 1
  max_rows: 400
point_encoder:
  epochs: 10
  batch_size: 4
  optimizer:
    learning_rate: 1.0e-2
