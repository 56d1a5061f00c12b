# Large enough that a slice takes several tiles, through every fused pass.
data:
  train: {type: synthetic, task: gaussian, samples: 70, shape: [1, 28, 28], classes: 3}
  val: {type: synthetic, task: gaussian, samples: 19, shape: [1, 28, 28], classes: 3, seed: 1}
  batch_size: 32
model:
  layers:
    - {type: conv2d, out_channels: 16, kernel_size: 3, padding: 1, bias: false}
    - batch_norm
    - cardioid
    - {type: conv2d, out_channels: 16, kernel_size: 3, padding: 1, bias: false}
    - batch_norm
    - relu
    - {type: avg_pool2d, kernel_size: 2}
    - {type: conv2d, out_channels: 16, kernel_size: 3, padding: 1, bias: false}
    - batch_norm
    - gelu
    - {type: conv2d, out_channels: 8, kernel_size: 3, padding: 1, bias: false}
    - batch_norm
    - leaky_relu
    - flatten
    - {type: linear, out_features: 3}
    - abs
loss: cross_entropy
metrics: [accuracy, auroc]
optimizer: adam
trainer: {max_epochs: 2, slices: 4}
