# A trained grounder, adapted to a few hundred sentences about one's own rooms.
init_from: cot3dref-relational
epochs: 10
batch_size: 32
mixed_precision: no  # On a CPU, so short a run would end before bfloat16 paid for preparing its kernels.
data:
  sentences_per_scene: 1
augment:
  crop: 0.9
  mirror: 0.5
  box_noise: 0.5
  remove_target_class: 0.15
optimizer:
  muon: false
  learning_rate: 4.0e-5
  rate_factors: {name_adapter: 20}  # New words are learnt here, where they disturb little else.
  weight_decay: 0
  warmup_share: 0.1
validation:
  times: 1
