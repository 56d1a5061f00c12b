# A Fourier operator, by products with the Fourier matrix.
data:
  train: {type: synthetic, task: schrodinger, samples: 24, shape: [1, 32]}
  val: {type: synthetic, task: schrodinger, samples: 9, shape: [1, 32], seed: 1}
  batch_size: 8
model:
  layers:
    - {type: conv1d, out_channels: 4, kernel_size: 1}
    - {type: spectral_conv1d, out_channels: 4, modes: 9}
    - {type: modrelu, per_channel: true}
    - {type: conv1d, out_channels: 1, kernel_size: 1}
loss: mse
metrics: [nmse]
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3}
