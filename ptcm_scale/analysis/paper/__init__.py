"""The simulations and figures of the pTCM paper."""
