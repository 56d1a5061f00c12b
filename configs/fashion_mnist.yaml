# The network of mnist.yaml on Fashion-MNIST, which `tools/run` installs (Debian's dataset-fashion-mnist).
# It shows paths that an environment variable can replace.
seed: 0

data:
  train:
    x: ${FASHION_MNIST:-/usr/share/datasets/fashion-mnist}/train-images-idx3-ubyte.gz
    y: ${FASHION_MNIST:-/usr/share/datasets/fashion-mnist}/train-labels-idx1-ubyte.gz
  val:
    x: ${FASHION_MNIST:-/usr/share/datasets/fashion-mnist}/t10k-images-idx3-ubyte.gz
    y: ${FASHION_MNIST:-/usr/share/datasets/fashion-mnist}/t10k-labels-idx1-ubyte.gz
  batch_size: 64
  transforms:
    - {type: reshape, shape: [1, 28, 28]}
    - {type: fft, dims: [-1]}

model:
  blocks:
    unit:
      - {type: conv2d, out_channels: $width, kernel_size: 3, padding: 1}
      - batch_norm
      - cardioid
    stage:
      - {type: unit, width: $width, repeat: 2}
      - {type: avg_pool2d, kernel_size: 2}
  layers:
    - {type: stage, width: 16, repeat: 2}
    - {type: stage, width: 32, repeat: 2}
    - flatten
    - {type: linear, out_features: 124}
    - cardioid
    - {type: linear, out_features: 10}
    - abs

loss: cross_entropy
metrics: [accuracy]
optimizer: {type: adam, lr: 3e-4}
trainer: {max_epochs: 10}
early_stopping: {monitor: val_loss, patience: 5, min_delta: 0.005}
checkpoint: {monitor: val_accuracy}
