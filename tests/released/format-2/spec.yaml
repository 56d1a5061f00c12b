# The run beside this file was stopped within its third epoch, by trainer.max_steps=8. Never make it anew.
data:
  train: {x: x.npy, y: {files: y.csv, key: kind}}
  val: {from: train, fraction: 0.25}
  batch_size: 6
  transforms: [{type: normalize, mean: auto, std: auto}]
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
loss: cross_entropy
metrics: [accuracy, auroc]
optimizer: {type: adam, lr: 0.02}
lr_scheduler: {type: plateau, patience: 0}
early_stopping: {patience: 9}
trainer: {max_epochs: 5}
