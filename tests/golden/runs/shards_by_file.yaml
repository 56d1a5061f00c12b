# Uneven files, streamed.
data:
  train: &shards {x: x?.npy, y: y?.npy}
  val: *shards
  batch_size: 10
  sharding: by_file
  shuffle_buffer: 8
model:
  layers:
    - {type: linear, out_features: 4, bias: false}
    - batch_norm
    - {type: linear, out_features: 3}
    - abs
loss: cross_entropy
metrics: [auroc]
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3, slices: 3}
