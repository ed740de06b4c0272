"""Random walks on a Markov chain."""

from ptcm_scale.kernels.jit import Array, kernel


@kernel
def walk(thresholds: Array, draws: Array, out: Array) -> None:
    """Row w of `thresholds` holds the cumulative probabilities after state w; the last row starts a walk."""
    size = thresholds.shape[1]
    for row in range(len(out)):
        state = size
        for step in range(out.shape[1]):
            following = 0
            for candidate in range(size - 1):
                following += thresholds[state, candidate] <= draws[row, step]
            out[row, step] = state = following
