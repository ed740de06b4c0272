"""From a learned grammar to parses, word profiles, scores and a dictionary."""
