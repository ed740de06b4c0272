"""Kernels over dense word vectors."""
