# Our model on one small dataset: the paper track.
epochs: 20
batch_size: 32
data:
  sentences_per_scene: 4
augment:
  mirror: 0.5
  box_noise: 0.5
optimizer:
  learning_rate: 1.0e-3
validation:
  times: 4
