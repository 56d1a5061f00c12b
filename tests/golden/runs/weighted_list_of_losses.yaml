# A list in which a denominator depends on the labels, over accumulated batches.
data:
  train: {type: synthetic, task: gaussian, samples: 37, shape: [6], classes: 3}
  val: {type: synthetic, task: gaussian, samples: 19, shape: [6], classes: 3, seed: 1}
  batch_size: 8
model:
  layers:
    - {type: linear, out_features: 8}
    - modrelu
    - {type: linear, out_features: 3}
    - abs
loss: [{type: cross_entropy, weight: [1, 2, 3]}, {type: mse, target: 0, scale: 0.1}]
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3, accumulate_grad_batches: 2}
