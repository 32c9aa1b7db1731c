# The small MVT for a classifier's labels.
base: relational-predicted
model:
  backbone: mvt
  chain_geometry: false
augment:
  quarter_turn: 1.0
