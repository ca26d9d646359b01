"""Finds the source of the kernels that a GPU profiler names. Where in doubt, it finds none."""
