# The network of mnist.yaml on Fashion-MNIST, which `tools/run` installs (Debian's dataset-fashion-mnist).
# It shows a spec that extends another, and a path that an environment variable can replace.
extends: mnist.yaml

vars:
  images: ${FASHION_MNIST:-/usr/share/datasets/fashion-mnist}
