# SAT with the paper's settings. Set data.image_features to train with photographs' features in place of renders'.
base: mvt-points
model:
  backbone: sat
  point_widths: [[64, 64, 128], [128, 128, 256], [256, 512, 768]]
  num_heads: 12
  intermediate_size: 3072
  render_size: 128
  side_weight: 5
data:
  image_model: microsoft/resnet-50
augment:
  quarter_turn: 0  # The cameras' poses would not turn with the room.
