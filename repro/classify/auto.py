"""The classifier `auto`. It reads the images themselves, so its transformer is `images`."""

from repro.auto.autonet import AutoNet

COMPONENT = AutoNet
