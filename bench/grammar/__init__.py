"""Each stage of grammar learning beside its baselines, scored on en_ewt-ud-dev.conllu."""

TREEBANK = "en_ewt-ud-dev.conllu"
