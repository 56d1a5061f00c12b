# Every random layer.
data:
  train: {type: synthetic, task: gaussian, samples: 37, shape: [2, 8, 8], classes: 3}
  val: {type: synthetic, task: gaussian, samples: 19, shape: [2, 8, 8], classes: 3, seed: 1}
  batch_size: 16
  augment: [random_phase, {type: random_flip, dims: [-2, -1]}, random_shift, {type: noise, snr_db: 10}]
model:
  layers:
    - {type: conv2d, out_channels: 4, kernel_size: 3, padding: 1}
    - {type: dropout, p: 0.2}
    - {type: conv2d, out_channels: 4, kernel_size: 3, padding: 1}
    - {type: dropout2d, p: 0.2}
    - {type: noise, snr_db: 20}
    - flatten
    - {type: linear, out_features: 3}
    - abs
loss: cross_entropy
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3}
