"""Kernels for word classes, senses and parses."""
