# The paper's model and settings for Nr3D. It needs ScanNet's scans and a GPU.
model:
  object_encoder: points
  backbone: mvt
  text_model_name: google-bert/bert-base-uncased
  freeze_text_encoder: false
  name_pooling: cls
  name_matching: false
  hidden_size: 768
  num_layers: 4
  num_heads: 8
  intermediate_size: 2048
  fast_fusion: true
  chain_length: 8
  chain_num_heads: 16
  chain_intermediate_size: 512
  chain_geometry: false
  object_class_weight: 5
  text_class_weight: 0.5
  referring_weight: 5
  distractor_weight: 1
text_layers: 3
epochs: 100
batch_size: 24
data:
  sentences_per_scene: 4
  max_classes: 607
  workers: 4
augment:
  quarter_turn: 1.0
optimizer:
  muon: false
  learning_rate: 1.0e-4
  weight_decay: 0
  betas: [0.9, 0.999]
  max_grad_norm: null
  warmup_share: 0
  schedule: steps
validation:
  times: 20
  max_rows: 4000
