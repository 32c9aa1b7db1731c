# A narrow ViL3DRel on points, in its three stages.
base: mvt-points-small
model:
  backbone: vil
teacher:
  epochs: 1
