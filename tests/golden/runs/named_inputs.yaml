# Named inputs, and arithmetic between branches.
data:
  train: {type: synthetic, task: phantom, samples: 24, shape: [1, 16, 16]}
  val: {type: synthetic, task: phantom, samples: 9, shape: [1, 16, 16], seed: 1}
  batch_size: 8
model:
  layers:
    - {type: mul, from: [kspace, mask], name: measured}
    - ifftshift
    - {type: ifft, dims: [-2, -1]}
    - {type: conv2d, out_channels: 1, kernel_size: 3, padding: 1}
    - {type: fft, dims: [-2, -1]}
    - {type: fftshift, name: estimate}
    - {type: sub, from: [estimate, measured]}
    - conj
    - {type: ifft, dims: [-2, -1], norm: ortho}
loss: mse
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3}
