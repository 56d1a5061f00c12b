# Skips, transposed convolutions and the metrics of images.
data:
  train: {type: synthetic, task: phantom, samples: 24, shape: [1, 32, 32]}
  val: {type: synthetic, task: phantom, samples: 9, shape: [1, 32, 32], seed: 1}
  batch_size: 8
model:
  layers:
    - {type: ifft, dims: [-2, -1], norm: ortho}
    - {type: conv2d, out_channels: 8, kernel_size: 3, padding: 1}
    - {type: cardioid, name: full}
    - {type: avg_pool2d, kernel_size: 2}
    - {type: conv2d, out_channels: 8, kernel_size: 3, padding: 1, bias: false}
    - batch_norm
    - relu
    - {type: conv_transpose2d, out_channels: 4, kernel_size: 2, stride: 2, name: larger}
    - {type: concat, from: [larger, full]}
    - {type: conv2d, out_channels: 1, kernel_size: 3, padding: 1}
loss: l1
metrics: [psnr, ssim, nmse, mae]
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3}
