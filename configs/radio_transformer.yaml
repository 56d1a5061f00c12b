# A small complex transformer that tells five modulations apart. It needs no files.
data:
  train: {type: synthetic, task: radio, samples: 20000}
  val: {type: synthetic, task: radio, samples: 2000, seed: 1}
  augment: [random_phase]

model:
  blocks:
    encoder:
      - layer_norm
      - {type: attention, num_heads: 2, name: attention}
      - {type: add, from: [input, attention], name: mixed}
      - layer_norm
      - {type: linear, out_features: 32}
      - gelu
      - {type: linear, out_features: 16, name: refined}
      - {type: add, from: [mixed, refined]}
  layers:
    - {type: conv1d, out_channels: 16, kernel_size: 2, stride: 2} # a token for each symbol
    - {type: permute, dims: [1, 0]}
    - {type: encoder, repeat: 2}
    - {type: mean, dims: [0]}
    - to_real
    - {type: linear, out_features: 5}

loss: cross_entropy
metrics: [accuracy, f1]
optimizer: {type: adamw, lr: 3e-3}
lr_scheduler: {type: cosine, t_max: 6, warmup_steps: 100}
trainer: {max_epochs: 6}
