# The bundled small MVT, on the data of the default model.
base: relational-open
model:
  backbone: mvt
  chain_geometry: true
data:
  repeats: {nr3d: 3, scanrefer: 1, sr3d: 1, everyday: 3, game: 1}
  pinning_cases: 2
  exact_label_cases: 2
augment:
  quarter_turn: 1.0
  predicted_labels: 0.1
  detections: 0.03
  other_rooms: 0
validation:
  times: 1
  max_rows: 500
  labels: ["true"]
