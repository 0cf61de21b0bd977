"""Kernel ridge regression onto the classes: what `KernelRidge` and `AutoNet` solve."""
