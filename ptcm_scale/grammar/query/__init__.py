"""Queries on a learned grammar: parses, descriptions of words, evaluation and the dictionary."""
