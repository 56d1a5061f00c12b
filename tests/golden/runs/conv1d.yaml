# Winograd along one axis, dilation and circular padding.
data:
  train: {type: synthetic, task: gaussian, samples: 37, shape: [4, 40], classes: 3}
  val: {type: synthetic, task: gaussian, samples: 19, shape: [4, 40], classes: 3, seed: 1}
  batch_size: 16
model:
  layers:
    - {type: conv1d, out_channels: 8, kernel_size: 3, padding: same}
    - zrelu
    - {type: conv1d, out_channels: 8, kernel_size: 5, padding: 4, dilation: 2, padding_mode: circular}
    - zleaky_relu
    - {type: max_pool1d, kernel_size: 3, stride: 2}
    - flatten
    - {type: linear, out_features: 3}
    - abs
loss: cross_entropy
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3}
