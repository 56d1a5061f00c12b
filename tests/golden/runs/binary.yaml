# A choice of two.
data:
  train: {type: synthetic, task: gaussian, samples: 37, shape: [6], classes: 2, target_shape: [1]}
  val: {type: synthetic, task: gaussian, samples: 19, shape: [6], classes: 2, target_shape: [1], seed: 1}
  batch_size: 16
model:
  layers:
    - {type: linear, out_features: 1}
    - real
loss: {type: bce_with_logits, pos_weight: 2}
metrics: [accuracy, auroc]
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3}
