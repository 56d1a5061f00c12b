# Land cover on the Flevoland SAR scene, from 1% of its labelled pixels. docs/examples.md says where to get the data.
#
#   cvtrain fit configs/flevoland.yaml --out runs/flevoland
#   cvtrain eval runs/flevoland/last.safetensors --split test
data:
  train:
    x: {files: "${FLEVOLAND:-../data/flevoland}/T3", patches: 13}
    y: {files: "${FLEVOLAND:-../data/flevoland}/Flevoland_gt.mat", label_offset: 1}
  test: {from: train, fraction: 0.99}
  batch_size: 32
  transforms:
    - {type: log1p_amplitude, scale: 1e-3} # backscatter spans several decades
    - {type: normalize, mean: auto, std: auto}
  augment:
    - {type: random_flip, dims: [-2, -1]}
    - {type: random_shift, dims: [-2, -1], max_shift: 1}

model:
  blocks:
    unit:
      - {type: conv2d, out_channels: $width, kernel_size: $kernel, bias: false}
      - batch_norm
      - relu
  layers:
    - {type: unit, width: 24, kernel: 1}
    - {type: avg_pool2d, kernel_size: 3, stride: 1} # against speckle
    - {type: unit, width: 32, kernel: 3, repeat: 2}
    - {type: unit, width: 48, kernel: 3}
    - flatten
    - to_real
    - {type: dropout, p: 0.3}
    - {type: linear, out_features: 15}

loss: {type: cross_entropy, label_smoothing: 0.05}
metrics: [accuracy, balanced_accuracy, kappa]
optimizer: {type: adamw, lr: 3e-3, weight_decay: 0.05}
lr_scheduler: {type: cosine, t_max: 150, warmup_steps: 100}
trainer: {max_epochs: 150}
