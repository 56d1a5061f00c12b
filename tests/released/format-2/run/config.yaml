# The resolved spec of this run. `cvtrain fit` on this file trains the same weights.
# Fingerprints: data 332f74737a283b474872653164cc29c0, spec 7c9ebf153489222c5ceee0a43962d092
name: spec
seed: 0
data:
  train:
    x:
      files: /srv/format-2/x.npy
    y:
      files: /srv/format-2/y.csv
      key: kind
  val:
    from: train
    fraction: 0.25
    seed: 0
  batch_size: 6
  shuffle: true
  drop_last: false
  sharding: global
  shuffle_buffer: 1024
  transforms:
  - {type: normalize, mean: auto, std: auto}
  target_transforms: []
  augment: [random_phase]
model:
  layers:
  - {type: conv1d, out_channels: 2, kernel_size: 3, bias: false}
  - batch_norm
  - modrelu
  - flatten
  - {type: dropout, p: 0.1}
  - {type: linear, out_features: 3}
  - abs
loss:
  type: cross_entropy
  label_smoothing: 0.0
  ignore_index: -100
  scale: 1.0
metrics: [accuracy, auroc]
optimizer:
  type: adam
  lr: 0.02
  betas: [0.9, 0.999]
  eps: 1.0e-08
  amsgrad: false
  second_moment: parts
  weight_decay: 0.0
lr_scheduler:
  type: plateau
  factor: 0.1
  patience: 0
  threshold: 0.0001
  threshold_mode: rel
  cooldown: 0
  min_lr: 0.0
  eps: 1.0e-08
  warmup_steps: 0
  monitor: val_loss
  mode: min
trainer:
  max_epochs: 5
  max_steps: 8
  ranks: auto
  threads: 1
  device: auto
  slices: 6
  deterministic: true
  precision: fp32
  cuda_graphs: true
  accumulate_grad_batches: 1
  check_val_every_n_epoch: 1
  timeout: 600.0
early_stopping:
  patience: 9
  min_delta: 0.0
  monitor: val_loss
  mode: min
checkpoint:
  monitor: val_loss
  mode: min
