# Tells BPSK, QPSK, 8PSK, 16QAM and 4PAM apart, under noise and an unknown carrier phase.
# It shows a generated task, one-dimensional convolutions, and AUROC.
data:
  train: {type: synthetic, task: radio, samples: 12800, shape: [1, 128], snr_db: 18}
  val: {type: synthetic, task: radio, samples: 2000, shape: [1, 128], snr_db: 18, seed: 1}
  batch_size: 64

model:
  blocks:
    unit:
      - {type: conv1d, out_channels: 16, kernel_size: $taps, padding: same}
      - batch_norm
      - cardioid
  layers:
    - {type: unit, taps: 3}
    - {type: unit, taps: 1}
    - {type: unit, taps: 3}
    - abs
    - {type: avg_pool1d, kernel_size: 128}
    - flatten
    - batch_norm
    - {type: linear, out_features: 64}
    - relu
    - {type: linear, out_features: 5}

loss: cross_entropy
metrics: [accuracy, auroc]
optimizer: {type: adam, lr: 1e-2}
lr_scheduler: {type: step, step_size: 4, gamma: 0.2}
trainer: {max_epochs: 6}
checkpoint: {monitor: val_accuracy}
