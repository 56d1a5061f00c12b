# Three axes.
data:
  train: {type: synthetic, task: gaussian, samples: 37, shape: [2, 5, 6, 4], classes: 3}
  val: {type: synthetic, task: gaussian, samples: 19, shape: [2, 5, 6, 4], classes: 3, seed: 1}
  batch_size: 16
model:
  layers:
    - {type: conv3d, out_channels: 4, kernel_size: 3, padding: 1}
    - silu
    - {type: avg_pool3d, kernel_size: 2}
    - {type: conv_transpose3d, out_channels: 2, kernel_size: 2, stride: 2}
    - tanh
    - flatten
    - {type: linear, out_features: 3}
    - abs
loss: cross_entropy
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3}
