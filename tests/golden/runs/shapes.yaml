# What only moves elements.
data:
  train: {type: synthetic, task: gaussian, samples: 37, shape: [2, 6, 8], classes: 3}
  val: {type: synthetic, task: gaussian, samples: 19, shape: [2, 6, 8], classes: 3, seed: 1}
  batch_size: 16
model:
  layers:
    - {type: conv2d, out_channels: 4, kernel_size: 3, padding: 1}
    - {type: pad, padding: [1, 2, 0, 1]}
    - {type: permute, dims: [2, 0, 1]}
    - {type: narrow, dim: 0, start: 1, length: 8}
    - {type: center_crop, size: [4, 5]}
    - to_real
    - {type: conv2d, out_channels: 4, kernel_size: 1}
    - to_complex
    - {type: reshape, shape: [2, -1]}
    - {type: sum, dims: [0], keepdim: true}
    - flatten
    - {type: linear, out_features: 3}
    - abs
loss: cross_entropy
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3}
