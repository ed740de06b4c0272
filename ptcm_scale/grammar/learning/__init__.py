"""The stages that learn a grammar from text. `pipeline` runs them in order."""
