"""From a model to scores, comparisons, pictures and other tools' formats."""
