# The variance in place of the mean square.
data:
  train: {type: synthetic, task: gaussian, samples: 37, shape: [6], classes: 3}
  val: {type: synthetic, task: gaussian, samples: 19, shape: [6], classes: 3, seed: 1}
  batch_size: 16
model:
  layers:
    - {type: linear, out_features: 8}
    - modrelu
    - {type: linear, out_features: 3}
    - abs
loss: cross_entropy
optimizer: {type: rmsprop, centered: true, momentum: 0.5, weight_decay: 0.01}
lr_scheduler: {type: exponential, gamma: 0.7}
trainer: {max_epochs: 3}
