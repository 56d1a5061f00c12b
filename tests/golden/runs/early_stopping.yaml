# A run that ends by itself, and a best epoch that is not the last.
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
metrics: [accuracy]
optimizer: {type: rmsprop, lr: 0.05}
early_stopping: {patience: 2, min_delta: 0.01}
checkpoint: {monitor: val_accuracy, every_n_steps: 2}
trainer: {max_epochs: 20}
