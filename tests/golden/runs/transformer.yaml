# Attention and the norms within a sample.
data:
  train: {type: synthetic, task: radio, samples: 24, shape: [16, 8]}
  val: {type: synthetic, task: radio, samples: 9, shape: [16, 8], seed: 1}
  batch_size: 8
model:
  layers:
    - {type: linear, out_features: 16}
    - {type: layer_norm, name: normed}
    - {type: attention, num_heads: 2, name: attended}
    - {type: add, from: [normed, attended]}
    - rms_norm
    - {type: gelu, approximate: tanh}
    - {type: mean, dims: [0]}
    - {type: linear, out_features: 5}
    - abs2
loss: cross_entropy
metrics: [accuracy]
optimizer: {type: adamw, lr: 0.005}
trainer: {max_epochs: 3}
