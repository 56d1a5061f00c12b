# Dampening, clipping and a warm-up.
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
optimizer: {type: sgd, lr: 0.05, momentum: 0.8, dampening: 0.3}
lr_scheduler: {type: constant, warmup_steps: 4}
trainer: {max_epochs: 3, gradient_clip_val: 0.1}
