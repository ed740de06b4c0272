"""Another tool's vectors, as a slim model."""

from collections.abc import Sequence

import numpy as np

from ptcm_scale.corpora import Vocabulary, WordFrequencies
from ptcm_scale.counting import CooccurrenceCounts, CorpusInfo
from ptcm_scale.methods import IMPORTED, ModelState
from ptcm_scale.runtime import Notes
from ptcm_scale.settings import Settings
from ptcm_scale.store import Arrays


def imported_state(words: Sequence[str], vectors: np.ndarray, origin: str, notes: Notes) -> ModelState:
    """Vector files list the commonest words first and have no counts, so counts follow Zipf's law."""
    counts = 5 * len(words) // np.arange(1, len(words) + 1)
    settings = Settings(method=IMPORTED, dim=vectors.shape[1], phi=0.0)
    notes = notes | {"the counts of imported vectors are made up from their order": ""}
    vocabulary = Vocabulary(WordFrequencies.of(words, counts))
    corpus_info = CorpusInfo(vocabulary, settings, {}, 0, len(words), [], {}, notes=notes)
    return ModelState(CooccurrenceCounts(corpus_info, Arrays({}, origin), slim=True), {"vectors": vectors})
