# The generated heads that mri_baseline.yaml, mri_modl.yaml and mri_varnet.yaml train on, and how they are scored.
vars: {size: 64, coils: 8, noise: 0.003}

data: # all of k-space, which the model undersamples with a fresh mask for each sample
  train: &heads {type: synthetic, task: phantom, samples: 2000, shape: [1, $size, $size], coils: $coils, noise: $noise, acceleration: 1}
  val: {<<: *heads, samples: 64, seed: 1}
  target_transforms: [abs]
  batch_size: 2

loss: ssim
metrics: [psnr, ssim]
optimizer: {type: adam, lr: 2e-3}
lr_scheduler: {type: cosine, t_max: 1950, interval: step, warmup_steps: 50}
trainer: {max_epochs: 2, gradient_clip_val: 1}
