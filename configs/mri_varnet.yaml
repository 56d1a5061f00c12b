# The end-to-end variational network (Sriram et al., 2020): multi-coil MRI from a quarter of k-space, with no maps given.
# One small U-Net estimates each coil's map from the centre of k-space. Each cascade then refines k-space with a U-Net of its own.
#
# To save most of the memory for activations, add model.layers.3.recompute=true model.layers.6.recompute=true.
extends: [parts/mri_heads.yaml, parts/unet_blocks.yaml]

model:
  blocks:
    unet: # it starts by giving 0
      - {type: unit, width: $width, name: full}
      - {type: down, width: 2 * $width, name: half}
      - {type: down, width: 2 * $width, name: quarter}
      - {type: up, width: 2 * $width, from: [quarter, half], name: up2}
      - {type: up, width: $width, from: [up2, full]}
      - {type: conv2d, out_channels: 1, kernel_size: 3, padding: 1, bias: false, init: zeros}
    to_image: [{type: ifft, dims: [-2, -1], norm: ortho, centered: true}]
    to_kspace: [{type: fft, dims: [-2, -1], norm: ortho, centered: true}]
    combine: # from the coils' k-space to one image
      - sum(conj(estimated_maps) * to_image(input), dims=[0], keepdim=true)
    cascade:
      - combine
      - {type: unet, width: 8, name: correction}
      - {type: parameter, shape: [1], dtype: real, init: 1, name: eta}
      - input - eta * sampled * (input - measured) - to_kspace(correction * estimated_maps)
  layers:
    - sampled = column_mask(kspace, acceleration=4, center_fraction=0.08)
    - centre = abs(linspace(-1, 1, size(kspace, -1))) < 0.08
    - blurred = to_image(centre * sampled * kspace)[:, None]
    - {type: map, layers: [{type: unet, width: 4}, input + _]}
    - estimated_maps = _[:, 0] / sqrt(sum(abs2(_), dims=[0]))
    - measured = sampled * kspace
    - {type: cascade, repeat: 6}
    - abs(combine(_)) # the paper takes the root sum of squares, which keeps every coil's noise
