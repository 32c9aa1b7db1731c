# A narrow SAT on points.
base: mvt-points-small
model:
  backbone: sat
  num_cameras: 1
  correspondence_weight: 1
data:
  image_model: microsoft/resnet-50
