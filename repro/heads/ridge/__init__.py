"""Ridge regression onto the classes, linear and with kernels."""
