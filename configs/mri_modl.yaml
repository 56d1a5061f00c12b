# MoDL (Aggarwal, Mani and Jacob, 2019): multi-coil MRI from a quarter of k-space, with the coils' maps known.
# One denoiser takes turns with a solver, which finds the image that fits the measurements and stays near the denoised one.
#
# There are no biases and no normalisation, and the cardioid keeps scale, so the model suits k-space in any units.
extends: [parts/mri_heads.yaml, parts/modl_blocks.yaml]

model:
  layers:
    - sampled = column_mask(kspace, acceleration=4, center_fraction=0.08)
    - {type: parameter, shape: [1], dtype: real, init: -3, name: log_weight}
    - weight = exp(log_weight)
    - zero_filled = combine(sampled * kspace)
    - {type: iteration, repeat: 5}
    - abs

metrics:
  - psnr
  - ssim
  - {type: psnr, output: abs(zero_filled), name: zero_filled_psnr}
  - {type: ssim, output: abs(zero_filled), name: zero_filled_ssim}
optimizer: {lr: 3e-3, groups: [{match: log_weight.*, lr: 1e-2}]}
