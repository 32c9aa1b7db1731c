# Our model on a few thousand sentences with true labels.
epochs: 6
batch_size: 64
data:
  sentences_per_scene: 4
augment:
  crop: 0.9
  mirror: 0.5
  box_noise: 0.5
optimizer:
  learning_rate: 2.0e-3
validation:
  times: 1
