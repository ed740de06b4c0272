"""Text to Learned: pairs, classes, parses, senses and disjuncts. See `stage`."""
