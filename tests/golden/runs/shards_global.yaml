# The same files under one index.
data:
  train: &shards {x: x?.npy, y: y?.npy}
  val: *shards
  batch_size: 10
  drop_last: true
model:
  layers:
    - {type: linear, out_features: 8}
    - modrelu
    - {type: linear, out_features: 3}
    - abs
loss: cross_entropy
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3, accumulate_grad_batches: 3}
