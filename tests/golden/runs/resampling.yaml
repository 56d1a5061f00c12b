# Upsampling and adaptive pooling.
data:
  train: {type: synthetic, task: gaussian, samples: 37, shape: [2, 5, 5], classes: 3}
  val: {type: synthetic, task: gaussian, samples: 19, shape: [2, 5, 5], classes: 3, seed: 1}
  batch_size: 16
model:
  layers:
    - {type: conv2d, out_channels: 4, kernel_size: 3, padding: 1}
    - {type: upsample, scale_factor: 2, mode: linear}
    - {type: conv2d, out_channels: 2, kernel_size: 3, padding: 1}
    - {type: upsample, size: [13, 11]}
    - {type: adaptive_avg_pool2d, output_size: [4, 3]}
    - flatten
    - {type: linear, out_features: 3}
    - abs
loss: cross_entropy
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3}
