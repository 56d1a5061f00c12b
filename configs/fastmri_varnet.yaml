# The end-to-end variational network (Sriram et al., 2020), for fastMRI's multi-coil files as they are downloaded. Set FASTMRI
# to the folder that holds multicoil_train and multicoil_val. mri_varnet.yaml is a smaller one, on generated heads.
#
# A file is a volume, and a sample is one slice of it. Those files have all of k-space, so the model draws the masks.
extends: parts/unet_blocks.yaml

data:
  train:
    files: ${FASTMRI:-../data/fastmri}/multicoil_train/*.h5
    x: &inputs
      inputs:
        kspace: kspace # (coils, height, width), all three of which differ between volumes
        peak: {attribute: max} # of the volume
    y: reconstruction_rss
    group: file
  val:
    files: ${FASTMRI:-../data/fastmri}/multicoil_val/*.h5
    x: *inputs
    y: reconstruction_rss
    group: file
  mixed_shapes: true
  batch_size: 4

model: # with no biases, and with cardioid, it treats data of any scale alike
  blocks:
    pair: [{type: unit, width: $width, repeat: 2}]
    down:
      - {type: avg_pool2d, kernel_size: 2}
      - {type: pair, width: $width}
    up: # to the size of the second input, which may be odd
      - upsample(input, size=[size(input2, -2), size(input2, -1)])
      - concat(_, input2)
      - {type: pair, width: $width}
    unet: # it starts by giving 0
      - {type: pair, width: $width, name: full}
      - {type: down, width: 2 * $width, name: half}
      - {type: down, width: 4 * $width, name: quarter}
      - {type: down, width: 8 * $width, name: eighth}
      - {type: up, width: 4 * $width, from: [eighth, quarter], name: up4}
      - {type: up, width: 2 * $width, from: [up4, half], name: up2}
      - {type: up, width: $width, from: [up2, full]}
      - {type: conv2d, out_channels: 1, kernel_size: 1, bias: false, init: zeros}
    to_image: [{type: ifft, dims: [-2, -1], norm: ortho, centered: true}]
    to_kspace: [{type: fft, dims: [-2, -1], norm: ortho, centered: true}]
    cascade:
      - sum(conj(estimated_maps) * to_image(input), dims=[0], keepdim=true)
      - {type: unet, width: 12, name: correction}
      - {type: parameter, shape: [1], dtype: real, init: 1, name: eta}
      - input - eta * sampled * (input - measured) - to_kspace(correction * estimated_maps)
    crop_to: # the centre of the input, as far as the second input reaches
      - center_crop(input, size=[minimum(size(input, -2), size(input2, -2)), minimum(size(input, -1), size(input2, -1))])
  layers:
    - sampled = column_mask(kspace, acceleration=4, center_fraction=0.08)
    - centre = abs(linspace(-1, 1, size(kspace, -1))) < 0.08
    - blurred = to_image(centre * sampled * kspace)[:, None]
    - {type: map, layers: [{type: unet, width: 4}, input + _], recompute: true}
    - estimated_maps = _[:, 0] / sqrt(sum(abs2(_), dims=[0]))
    - measured = sampled * kspace
    - {type: cascade, repeat: 12, recompute: true}
    - sqrt(sum(abs2(to_image(_)), dims=[0]))

# The images of the files show only the centre. A few brain volumes have images that are wider than their k-space.
loss: {type: ssim, data_range: peak, output: &output 'crop_to(output, y)', target: &target 'crop_to(y, output)'}
metrics: # the mean over volumes, each with its own maximum as the range
  - {type: nmse, per: group, output: *output, target: *target}
  - {type: psnr, per: group, output: *output, target: *target}
  - {type: ssim, per: group, output: *output, target: *target}
optimizer: {type: adam, lr: 3e-4}
lr_scheduler: {type: step, step_size: 40, gamma: 0.1}
trainer: {max_epochs: 50, slices: 4}
