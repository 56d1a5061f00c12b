# Labels for each pixel, with weights and smoothing.
data:
  train: {type: synthetic, task: gaussian, samples: 37, shape: [2, 8, 8], classes: 3, target_shape: [8, 8]}
  val: {type: synthetic, task: gaussian, samples: 19, shape: [2, 8, 8], classes: 3, target_shape: [8, 8], seed: 1}
  batch_size: 16
model:
  layers:
    - {type: conv2d, out_channels: 3, kernel_size: 3, padding: 1}
    - abs
loss: {type: cross_entropy, weight: [1, 2, 0.5], label_smoothing: 0.1, ignore_index: 0}
metrics: [miou, accuracy, auroc]
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3}
