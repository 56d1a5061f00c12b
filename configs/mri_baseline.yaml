# What mri_modl.yaml and mri_varnet.yaml are compared with: a plain U-Net, on the same heads with the same masks.
# It corrects the zero-filled image, which is combined with the true maps, and never returns to the measurements.
extends: [parts/mri_heads.yaml, parts/unet_blocks.yaml]
vars: {activation: relu}

model:
  layers:
    - sampled = column_mask(kspace, acceleration=4, center_fraction=0.08)
    - ifft(sampled * kspace, dims=[-2, -1], norm=ortho, centered=true)
    - zero_filled = sum(conj(maps) * _, dims=[0], keepdim=true)
    - {type: unit, width: 16}
    - {type: unit, width: 16, name: full}
    - {type: down, width: 32, name: half}
    - {type: down, width: 32, name: quarter}
    - {type: down, width: 32, name: eighth}
    - {type: up, width: 32, from: [eighth, quarter], name: up4}
    - {type: up, width: 32, from: [up4, half], name: up2}
    - {type: up, width: 16, from: [up2, full]}
    - {type: conv2d, out_channels: 1, kernel_size: 3, padding: 1, bias: false, init: zeros}
    - abs(zero_filled + _)

lr_scheduler: {t_max: 5950}
trainer: {max_epochs: 6}
