# MRI reconstruction from a quarter of k-space: a complex U-Net, and then the measured columns are put back.
# It trains on generated heads; docs/examples.md tries it on a real one.
#
# There are no biases and no normalisation, and the cardioid keeps scale, so the model suits k-space in any units.
extends: parts/unet_blocks.yaml

data:
  train: {type: synthetic, task: phantom, samples: 2400, shape: [256, 256], acceleration: 4}
  val: {type: synthetic, task: phantom, samples: 32, shape: [256, 256], acceleration: 4, seed: 1}
  test: # whole k-space, so evaluate it with data.target_transforms=[to_image]
    x:
      inputs:
        kspace: {files: "${HEAD_SLICE:-../data/mri/se_t1_sag_data.mat}", sample_axis: none}
        mask: {files: mri_mask.csv, sample_axis: none}
    y: input
  batch_size: 4

model:
  blocks:
    to_image: [{type: ifftshift, dims: [-2, -1]}, {type: ifft, dims: [-2, -1], norm: ortho}, {type: fftshift, dims: [-2, -1]}]
    to_kspace: [{type: ifftshift, dims: [-2, -1]}, {type: fft, dims: [-2, -1], norm: ortho}, {type: fftshift, dims: [-2, -1]}]
    up:
      - {type: conv_transpose2d, out_channels: $width, kernel_size: 2, stride: 2, bias: false, name: larger}
      - {type: concat, from: [larger, input2]}
      - {type: unit, width: $width}
    unet:
      - {type: reshape, shape: [1, 256, 256]}
      - {type: unit, width: 8, repeat: 2}
      - {type: identity, name: full}
      - {type: down, width: 16, name: half}
      - {type: down, width: 32, name: quarter}
      - {type: down, width: 32, name: eighth}
      - {type: up, width: 32, from: [eighth, quarter], name: up4}
      - {type: up, width: 16, from: [up4, half], name: up2}
      - {type: up, width: 8, from: [up2, full]}
      - {type: conv2d, out_channels: 1, kernel_size: 3, padding: 1, bias: false, init: zeros}
      - {type: reshape, shape: [256, 256]}
  layers:
    - {type: mul, from: [kspace, mask], name: measured}
    - to_image
    - {type: unet, name: unet}
    - {type: to_kspace, name: guess}
    # Data consistency: measured + (1 - mask) guess.
    - {type: mul, from: [guess, mask], name: overruled}
    - {type: sub, from: [guess, overruled], name: missing}
    - {type: add, from: [measured, missing]}
    - to_image

loss: l1
metrics: [psnr, ssim, nmse]
optimizer: {type: adam, lr: 2e-3}
lr_scheduler: {type: cosine, t_max: 1150, interval: step, warmup_steps: 50}
trainer: {max_epochs: 2, gradient_clip_val: 1}
