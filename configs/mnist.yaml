# A complex CNN on the FFT of MNIST's rows: eight convolutions, each with whitening batch norm and a cardioid.
# It shows blocks, transforms, early stopping and the best checkpoint. `tools/get-data` downloads the digits.
seed: 0

vars:
  images: ${MNIST:-../data/mnist}

data:
  train:
    x: $images/train-images-idx3-ubyte.gz
    y: $images/train-labels-idx1-ubyte.gz
  val:
    x: $images/t10k-images-idx3-ubyte.gz
    y: $images/t10k-labels-idx1-ubyte.gz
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
