# The bundled Apache-2.0 model: generated rooms and our own wording alone.
base: relational-open
epochs: 2
data:
  repeats: {game: 6}
  pinning_cases: 3
  exact_label_cases: 0
augment:
  predicted_labels: 0.05
  detections: 0.05
  confident_scores: 0
  remove_target_class: 0.2
validation:
  times: 2
  max_rows: 500
  labels: ["true"]
