# The denoiser of speech.yaml, with complex discriminators that judge its spectrograms at three sizes.
extends: speech.yaml

model:
  blocks:
    judge:
      - stft(input, n_fft=$size)[None] / sqrt($size)
      - {type: conv2d, out_channels: 4, kernel_size: 3, stride: 2, bias: false}
      - {type: modrelu, per_channel: true}
      - {type: conv2d, out_channels: 8, kernel_size: 3, stride: 2, bias: false}
      - log1p(abs2(_))
      - {type: conv2d, out_channels: 1, kernel_size: 3}
      - mean(_)
  networks:
    critic:
      # SI-SNR leaves the loudness free, so the critic must not go by it.
      - sound = input / sqrt(mean(abs2(input)))
      - {type: judge, size: 64, from: sound, name: short}
      - {type: judge, size: 256, from: sound, name: medium}
      - {type: judge, size: 512, from: sound, name: long}
      - stack(short, medium, long)

loss: null
phases:
  - name: critic
    train: [critic]
    loss: abs2(critic(input) - 1) + abs2(critic(output))
    every: 2
  - name: denoiser
    train: [denoiser]
    loss:
      - {type: si_snr, target: input}
      - adversarial = abs2(critic(output) - 1)
