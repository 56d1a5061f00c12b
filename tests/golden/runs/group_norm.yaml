# Whitening groups, in both layouts.
data:
  train: {type: synthetic, task: gaussian, samples: 37, shape: [4, 6, 6], classes: 3}
  val: {type: synthetic, task: gaussian, samples: 19, shape: [4, 6, 6], classes: 3, seed: 1}
  batch_size: 16
model:
  layers:
    - {type: group_norm, num_groups: 2}
    - {type: conv2d, out_channels: 4, kernel_size: 3, padding: 1}
    - {type: group_norm, num_groups: 2}
    - log1p_amplitude
    - flatten
    - {type: linear, out_features: 3}
    - abs
loss: cross_entropy
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3}
