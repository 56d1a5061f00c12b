# Plain descent, with a step schedule.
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
optimizer: {type: sgd, lr: 0.1}
lr_scheduler: {type: step, step_size: 1, gamma: 0.5}
trainer: {max_epochs: 3}
