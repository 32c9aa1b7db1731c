# The bundled small MVT, on real sentences with true labels.
base: mvt
model:
  chain_geometry: true
epochs: 1
data:
  sentences_per_scene: 8
  repeats: {nr3d: 8, sr3d: 2}
  pinning_cases: 4
augment:
  drop_structure: 0.1
  drop_colors: 0.05
  predicted_labels: 0.1
  remove_target_class: 0.15
