# So many modes that the FFT is used.
data:
  train: {type: synthetic, task: schrodinger, samples: 24, shape: [1, 6, 60]}
  val: {type: synthetic, task: schrodinger, samples: 9, shape: [1, 6, 60], seed: 1}
  batch_size: 8
model:
  layers:
    - {type: spectral_conv2d, out_channels: 2, modes: [3, 50]}
    - sigmoid
    - {type: conv2d, out_channels: 1, kernel_size: 1}
loss: mse
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3}
