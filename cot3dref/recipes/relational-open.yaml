# The bundled model: real, freely worded and generated sentences together, for true labels, guesses and detections.
model:
  name_adapter_size: 128
  scene_context: true
  verification: true
  exact_label_bonus: 0
epochs: 1
batch_size: 128
data:
  sentences_per_scene: 8
  repeats: {nr3d: 6, scanrefer: 3, sr3d: 3, everyday: 6, game: 3}
  pinning_cases: 5
  exact_label_cases: 8
augment:
  crop: 0.9
  mirror: 0.5
  any_turn: 0.08
  box_noise: 0.3
  drop_structure: 0.1
  drop_colors: 0.05
  predicted_labels: 0.3
  extra_label_errors: 0.14
  detections: 0.1
  confident_scores: 0.1
  remove_target_class: 0.3
  remove_anchor_class: 0.1
  other_names: 0.2
  other_rooms: 0.1
optimizer:
  learning_rate: 2.0e-3
  weight_decay: 0.1
validation:
  times: 5
  max_rows: 1000
  labels: ["true", predicted]
