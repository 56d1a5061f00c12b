# Land cover on the Flevoland SAR scene, from 1% of its labelled pixels. docs/examples.md says where to get the data.
#
#   cvtrain sweep configs/flevoland.yaml data.test.by=sample,block vars.net=complex_net,real_net vars.seed=0,1,2 --out runs/flevoland
vars:
  scene: ${FLEVOLAND:-../data/flevoland}
  net: complex_net
  seed: 0 # of the weights, and of the training pixels

seed: $seed
data:
  train:
    x: {files: $scene/T3, patches: 13}
    y: {files: $scene/Flevoland_gt.mat, label_offset: 1}
  test: {from: train, fraction: 0.99, stratify: true, seed: $seed, by: sample, block_size: 4}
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
    features:
      - {type: unit, width: $first, kernel: 1}
      - {type: avg_pool2d, kernel_size: 3, stride: 1} # against speckle
      - {type: unit, width: $middle, kernel: 3, repeat: 2}
      - {type: unit, width: $last, kernel: 3}
      - flatten
    complex_net:
      - {type: features, first: 24, middle: 32, last: 48}
      - to_real
    real_net: # as much wider as gives it as many real parameters
      - to_real
      - {type: features, first: 35, middle: 51, last: 68}
  layers:
    - $net
    - {type: dropout, p: 0.3}
    - {type: linear, out_features: 15}

loss: {type: cross_entropy, label_smoothing: 0.05}
metrics: [accuracy, balanced_accuracy, kappa]
optimizer: {type: adamw, lr: 3e-3, weight_decay: 0.05}
lr_scheduler: {type: cosine, t_max: 150, warmup_steps: 100}
trainer: {max_epochs: 150}
