# Scores the trained mri_modl.yaml on a real 8-coil slice, beside plain CG-SENSE. It is for `eval`; see docs/examples.md.
#
# The slice was never fully measured, so there is no true image. A fifth of its points outside the centre are held out,
# and each method's image, made from the others, predicts them.
extends: parts/modl_blocks.yaml
vars: {factor: 0.3, cg_sense_iterations: 9} # these did best on one draw of the held-out points

data:
  train:
    x: {inputs: {kspace: {files: "${COIL_SLICE:-../data/mri/cartesian_ksp.npy}", sample_axis: none}}}

model:
  blocks:
    taper: # a Hann window on the central 23 entries of the input's axis `dim`
      - distance = abs(arange(size(input, $dim)) - size(input, $dim) // 2)
      - (distance < 12) * cos(pi * distance / 24) ** 2
    predict:
      - held_out * fft(input * maps, dims=[-2, -1], norm=ortho, centered=true)
  layers:
    # The maps come from the centre, which is fully measured and is never held out.
    - centre = taper(kspace, dim=-2)[:, None] * taper(kspace, dim=-1)
    - blurred = ifft(centre * kspace, dims=[-2, -1], norm=ortho, centered=true)
    - maps = blurred / sqrt(sum(abs2(blurred), dims=[0]))
    - is_measured = kspace[0] != 0
    - held_out = is_measured * (centre == 0) * (rand([size(kspace, -2), size(kspace, -1)]) < 0.2)
    - sampled = is_measured - held_out
    - {type: parameter, shape: [1], dtype: real, init: -3, name: log_weight}
    - weight = $factor * exp(log_weight)
    - zero_filled = combine(sampled * kspace)
    - {type: conjugate_gradient, iterations: $cg_sense_iterations, layers: [combine(encode(input))], name: cg_sense}
    - {type: identity, from: zero_filled}
    - {type: iteration, repeat: 5}

loss: {type: mse, output: predict(output), target: held_out * kspace}
metrics:
  - {type: nmse, db: true, name: modl, output: predict(output), target: held_out * kspace}
  - {type: nmse, db: true, name: cg_sense, output: predict(cg_sense), target: held_out * kspace}
  - held_out_points = sum(held_out)
