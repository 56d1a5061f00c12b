# A complex recurrent denoiser: a GRU over the frames of a spectrogram gives a complex gain for each frequency.
# It trains on generated syllables. docs/examples.md has the overrides for recorded speech.
seed: 0

data:
  train: {type: synthetic, task: voice, samples: 1024}
  val: {from: train, fraction: 0.1}
  test: {type: synthetic, task: voice, samples: 256, seed: 2}
  batch_size: 32
  transforms:
    - input / sqrt(mean(abs2(input)))

model:
  networks:
    denoiser:
      - spectrum = stft(input, n_fft=256, hop_length=128)

      # Each frequency's level, and how far its phase has turned since the frame before.
      - scaled = spectrum / sqrt(mean(abs2(spectrum)))
      - turn = sign(scaled * conj(roll(scaled, shifts=[1], dims=[-1])))
      - level = log1p(abs2(scaled))
      - permute(concat(level, level * turn), dims=[1, 0])

      - {type: linear, out_features: 64}
      - {type: gru, hidden_size: 64}
      - {type: linear, out_features: 129}

      # The GRU knows the context, and a small network that all frequencies share adds each one's own level.
      - stack(permute(_, dims=[1, 0]), level)
      - {type: conv2d, out_channels: 8, kernel_size: 3, padding: 1}
      - cardioid
      - {type: conv2d, out_channels: 1, kernel_size: 1}
      - gain = sigmoid(real(_[0])) * exp(0.1j * imag(_[0]))
      - istft(gain * spectrum, n_fft=256, hop_length=128, length=size(input, -1))
  layers:
    # The data is the clean speech. To denoise a recording, give it to `predict` as noisy=FILE.
    - {type: noise, snr_db: [0, 10], always: true, name: noisy}
    - denoiser

loss: {type: si_snr, target: input}
metrics:
  - {type: si_snr, target: input}
  - {type: si_snr, target: input, output: noisy, name: si_snr_noisy}
optimizer: {type: adam, lr: 3e-3}
lr_scheduler: {type: cosine, t_max: 10}
trainer: {max_epochs: 10, gradient_clip_val: 5}
