# The bundled model: real and generated sentences together, for true labels, predicted labels and detections.
model:
  exact_label_bonus: 2
epochs: 2
batch_size: 128
data:
  sentences_per_scene: 8
  repeats: {nr3d: 7, scanrefer: 4, sr3d: 2}
  pinning_cases: 12
augment:
  crop: 0.9
  mirror: 0.5
  any_turn: 0.08
  box_noise: 0.3
  drop_structure: 0.1
  drop_colors: 0.05
  predicted_labels: 0.35
  extra_label_errors: 0.14
  detections: 0.1
  remove_target_class: 0.25
optimizer:
  learning_rate: 2.0e-3
  weight_decay: 0.1
validation:
  times: 5
  max_rows: 1000
  labels: ["true", predicted]
