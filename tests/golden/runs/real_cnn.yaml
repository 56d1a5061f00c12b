# Real convolutions, batch norm and pooling.
data:
  train: {type: synthetic, task: gaussian, samples: 37, shape: [2, 20, 20], dtype: real, classes: 3}
  val: {type: synthetic, task: gaussian, samples: 19, shape: [2, 20, 20], dtype: real, classes: 3, seed: 1}
  batch_size: 16
model:
  layers:
    - {type: conv2d, out_channels: 8, kernel_size: 3, padding: 1, bias: false}
    - batch_norm
    - relu
    - {type: max_pool2d, kernel_size: 2}
    - {type: conv2d, out_channels: 8, kernel_size: 3, stride: 2, groups: 2, bias: false}
    - batch_norm
    - elu
    - prelu
    - flatten
    - {type: linear, out_features: 3}
loss: cross_entropy
metrics: [f1, kappa, balanced_accuracy]
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3}
