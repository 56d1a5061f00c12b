# The steps of a complex U-Net with no biases. `up` takes the skipped value as its second input.
vars: {activation: cardioid}

model:
  blocks:
    unit:
      - {type: conv2d, out_channels: $width, kernel_size: 3, padding: 1, bias: false, init: complex_he}
      - $activation
    down:
      - {type: avg_pool2d, kernel_size: 2}
      - {type: unit, width: $width, repeat: 2}
    up:
      - {type: conv_transpose2d, out_channels: $width, kernel_size: 2, stride: 2, bias: false}
      - concat(_, input2)
      - {type: unit, width: $width}
