# Parts of epochs, and validation now and then.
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
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 5, limit_train_batches: 2, limit_val_batches: 0.5, check_val_every_n_epoch: 2}
