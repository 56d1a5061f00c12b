# A weight so large that threads share out its blocks.
data:
  train: {type: synthetic, task: gaussian, samples: 37, shape: [300], classes: 3}
  val: {type: synthetic, task: gaussian, samples: 19, shape: [300], classes: 3, seed: 1}
  batch_size: 16
model:
  layers:
    - {type: linear, out_features: 256}
    - relu
    - {type: linear, out_features: 3}
    - abs
loss: cross_entropy
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3}
