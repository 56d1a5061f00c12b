# A lone complex parameter p, fitted to points x through |x - p|. It ends near their mean, 2 + 2i, in each element.
# It shows `parameter`, `from` and a constant target, and that a complex parameter stays complex on any ranks.
data:
  train: {type: synthetic, task: gaussian, samples: 1000, shape: [3], mean: 2}
  batch_size: 100

model:
  layers:
    - {type: parameter, shape: [3], name: p}
    - {type: sub, from: [input, p]}
    - abs

loss: {type: mse, target: 0}
optimizer: {type: sgd, lr: 0.1}
trainer: {max_epochs: 10}
