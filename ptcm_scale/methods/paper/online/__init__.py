"""The paper's online model, `ptcm`. Start at `method`."""
