# Two losses with scales.
data:
  train: {type: synthetic, task: gaussian, samples: 37, shape: [6], target_shape: [2]}
  val: {type: synthetic, task: gaussian, samples: 19, shape: [6], target_shape: [2], seed: 1}
  batch_size: 16
model:
  layers:
    - {type: linear, out_features: 2}
loss: [mse, {type: l1, scale: 0.3}, {type: l1, target: 0, scale: 0.1}]
metrics: [mse]
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3}
