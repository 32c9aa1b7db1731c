# A narrow LAR on points.
base: mvt-points-small
model:
  backbone: lar
  num_layers: 1
  num_cameras: 3
  render_size: 16
  image_widths: [16, 32]
  image_depths: [1, 1]
  side_weight: 0.2
  correspondence_weight: 1
