# A small MVT on labels, for a few thousand sentences.
base: relational
model:
  backbone: mvt
  num_layers: 3
  chain_geometry: false
augment:
  quarter_turn: 1.0
