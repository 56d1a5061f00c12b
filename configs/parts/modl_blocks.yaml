# MoDL's denoiser and its iteration. The spec that extends this names `sampled`, `maps`, `zero_filled` and `weight`.
model:
  networks:
    denoiser:
      - {type: unit, repeat: 4}
      - {type: conv2d, out_channels: 1, kernel_size: 3, padding: 1, bias: false, init: zeros}
      - input + _
  blocks:
    unit:
      - {type: conv2d, out_channels: 16, kernel_size: 3, padding: 1, bias: false, init: complex_he}
      - cardioid
    encode: # from an image to what the coils would measure
      - sampled * fft(input * maps, dims=[-2, -1], norm=ortho, centered=true)
    combine: # its adjoint
      - sum(conj(maps) * ifft(input, dims=[-2, -1], norm=ortho, centered=true), dims=[0], keepdim=true)
    iteration:
      - zero_filled + weight * denoiser(input)
      - {type: conjugate_gradient, iterations: 5, layers: [combine(encode(input)) + weight * input]}
