# Transforms that are measured on the training split.
data:
  train: {type: synthetic, task: gaussian, samples: 37, shape: [3, 10], mean: 2, classes: 3}
  val: {type: synthetic, task: gaussian, samples: 19, shape: [3, 10], mean: 2, classes: 3, seed: 1}
  batch_size: 16
  transforms: [fft, {type: normalize, mean: auto, std: auto}]
model:
  layers:
    - {type: normalize, mean: sample, std: sample}
    - flatten
    - {type: linear, out_features: 3}
    - abs
loss: cross_entropy
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3}
