# Two Parquet shards, of 10 and 20 rows, streamed on two ranks. `tools/make-shards` writes them.
# When the short one ends, its rank goes on with no rows: an epoch has 4 steps, and counts each of the 30 samples once.
data:
  train: &shards
    files: ${SHARDS:-../data/shards}/*.parquet
    x: inputs
    y: labels
  val: *shards
  batch_size: 10
  sharding: by_file

model:
  layers:
    - {type: linear, out_features: 2}

loss: cross_entropy
metrics: [accuracy, auroc]
optimizer: {type: adam, lr: 0.05}
trainer: {max_epochs: 10, ranks: 2}
