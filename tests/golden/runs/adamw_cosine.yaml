# One second moment for both parts.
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
optimizer: {type: adamw, lr: 0.02, second_moment: modulus, betas: [0.8, 0.99]}
lr_scheduler: {type: cosine, t_max: 7, interval: step, warmup_steps: 2, eta_min: 0.001}
trainer: {max_epochs: 3}
