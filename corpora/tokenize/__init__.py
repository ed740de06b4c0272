"""Text to word ids: what a word is, the compiled scan, and the choice of vocabulary."""
