"""Next-word prediction with a trained model. Start at `predictor`."""
