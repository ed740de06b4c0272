"""Whether the error bars of groups are honest: placebos, power, coverage, people's judgements and time."""
