# Validation drawn from the training files.
data:
  train: {x: x?.npy, y: y?.npy}
  val: {from: train, fraction: 0.25}
  batch_size: 10
  shuffle: false
model:
  layers:
    - {type: linear, out_features: 8}
    - modrelu
    - {type: linear, out_features: 3}
    - abs
loss: cross_entropy
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3}
seed: 7
