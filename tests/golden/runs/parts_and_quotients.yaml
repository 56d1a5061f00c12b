# Functions of the parts, and a parameter that two layers read.
data:
  train: {type: synthetic, task: gaussian, samples: 37, shape: [6], classes: 3}
  val: {type: synthetic, task: gaussian, samples: 19, shape: [6], classes: 3, seed: 1}
  batch_size: 16
model:
  layers:
    - {type: linear, out_features: 6, name: z}
    - {type: parameter, shape: [6], name: p}
    - {type: div, from: [z, p], name: quotient}
    - {type: mul, from: [z, p]}
    - {type: angle, name: phase}
    - {type: abs2, from: quotient}
    - {type: sqrt, name: modulus}
    - {type: imag, from: z, name: imaginary}
    - {type: real, from: z, name: real}
    - {type: concat, from: [phase, modulus, imaginary, real]}
    - {type: linear, out_features: 3}
loss: cross_entropy
optimizer: {type: adam, lr: 0.01}
trainer: {max_epochs: 3}
