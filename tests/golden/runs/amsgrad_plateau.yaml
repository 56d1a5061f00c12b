# A rate that is part of the run's state.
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
optimizer: {type: adam, lr: 0.05, amsgrad: true, weight_decay: 0.01}
lr_scheduler: {type: plateau, patience: 1, threshold: 0.5, cooldown: 1, factor: 0.5}
trainer: {max_epochs: 8}
