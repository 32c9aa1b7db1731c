# The same for a classifier's labels, which the scenes give as predicted_label.
base: relational
epochs: 8
augment:
  predicted_labels: 0.85
  extra_label_errors: 0.14
validation:
  labels: [predicted]
