# A complex linear layer and modReLU on real input. It shows `dtype: complex`, which promotes the input, and `abs`,
# which leads back to the real targets. They are noise, so the loss falls towards their variance, 1.
data:
  train: {type: synthetic, task: gaussian, samples: 2000, shape: [10], dtype: real, target_shape: [10]}
  val: {from: train, fraction: 0.1}
  batch_size: 20

model:
  layers:
    - {type: linear, out_features: 10, dtype: complex}
    - modrelu
    - abs

loss: mse
optimizer: {type: sgd, lr: 0.05}
trainer: {max_epochs: 5}
