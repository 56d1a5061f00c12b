# A Fourier neural operator that learns a step of the cubic Schrodinger equation. It needs no files.
# The test split has a grid four times as fine, which the same weights serve.
#
# There are no biases, and modrelu keeps the phase, so the model shares the equation's symmetry under a global phase.
data:
  train: {type: synthetic, task: schrodinger, samples: 4000, shape: [1, 64]}
  val: {type: synthetic, task: schrodinger, samples: 500, shape: [1, 64], seed: 1}
  test: {type: synthetic, task: schrodinger, samples: 500, shape: [1, 256], seed: 2}
  batch_size: 32

model:
  blocks:
    fourier:
      - {type: spectral_conv1d, out_channels: 16, modes: 25, name: global}
      - {type: conv1d, out_channels: 16, kernel_size: 1, bias: false, from: input, name: local}
      - {type: add, from: [global, local]}
      - {type: modrelu, per_channel: true}
  layers:
    - {type: conv1d, out_channels: 16, kernel_size: 1, bias: false}
    - {type: fourier, repeat: 4}
    - {type: conv1d, out_channels: 1, kernel_size: 1, bias: false}

loss: mse
metrics: [nmse]
optimizer: {type: adam, lr: 5e-3}
lr_scheduler: {type: cosine, t_max: 30}
trainer: {max_epochs: 30}
