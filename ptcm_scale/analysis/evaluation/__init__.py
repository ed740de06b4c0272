"""Scoring word vectors against human judgements: `ptcm evaluate`, and bench/."""
