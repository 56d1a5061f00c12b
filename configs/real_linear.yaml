# A real linear model that learns to output 1. It shows a step schedule, and limits on the batches of an epoch.
data:
  train: {type: synthetic, task: gaussian, samples: 640, shape: [32], dtype: real}
  val: {type: synthetic, task: gaussian, samples: 640, shape: [32], dtype: real, seed: 1}
  batch_size: 16

model:
  layers:
    - {type: linear, out_features: 2}

loss: {type: mse, target: 1}
optimizer: {type: sgd, lr: 0.1}
lr_scheduler: {type: step, step_size: 2, gamma: 0.5}
trainer: {max_epochs: 4, limit_train_batches: 10, limit_val_batches: 10}
