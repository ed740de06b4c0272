"""Kernels over bytes and streams of word ids."""
