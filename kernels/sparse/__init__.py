"""Kernels that build, weight and multiply sparse matrices."""
