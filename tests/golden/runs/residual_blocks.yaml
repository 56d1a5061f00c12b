# Blocks with arguments, repeats and a frozen layer.
data:
  train: {type: synthetic, task: gaussian, samples: 37, shape: [2, 12, 12], classes: 3}
  val: {type: synthetic, task: gaussian, samples: 19, shape: [2, 12, 12], classes: 3, seed: 1}
  batch_size: 16
model:
  blocks:
    residual:
      - {type: conv2d, out_channels: $width, kernel_size: 3, padding: 1, bias: false}
      - batch_norm
      - relu
      - {type: conv2d, out_channels: $width, kernel_size: 3, padding: 1, bias: false}
      - {type: batch_norm, name: branch}
      - {type: add, from: [input, branch]}
      - cardioid
  layers:
    - {type: conv2d, out_channels: 8, kernel_size: 3, padding: 1, trainable: false}
    - {type: residual, width: 8, repeat: 2}
    - {type: adaptive_avg_pool2d, output_size: 3}
    - flatten
    - {type: linear, out_features: 3}
    - abs
loss: cross_entropy
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3}
