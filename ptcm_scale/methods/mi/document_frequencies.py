"""What a model keeps of a collection of documents, to make vectors for texts like them."""

import numpy as np

from ptcm_scale import kernels, thresholds
from ptcm_scale.counting import CorpusInfo, InvertedIndex
from ptcm_scale.methods.state import DOCUMENT_FREQUENCIES, TEXT_COLUMNS, ModelState
from ptcm_scale.runtime import slices

_MAX_TEXT_COLUMNS = 4096


def _tally(index: InvertedIndex) -> np.ndarray:
    """The documents that have each word, and last the number of documents."""
    ids, documents = index.corpus.ids, 1
    counts, last_seen = np.zeros((2, len(index.counts) + 1), np.int64)
    for span in slices(len(ids), 1 << 24):
        documents = kernels.occurrences.tally_documents(ids[span], documents, last_seen, counts)
    counts[-1] = documents - 1
    return counts


def document_arrays(
    index: InvertedIndex | None, corpus_info: CorpusInfo, earlier: ModelState | None
) -> dict[str, np.ndarray]:
    """`index` is of the text that was just read. An update keeps the columns of the text vectors."""
    size = corpus_info.vocabulary.size
    if index and earlier and DOCUMENT_FREQUENCIES in earlier.arrays:
        ids, counts = corpus_info.vocabulary.ids_of(earlier.vocabulary), _tally(index)
        counts[np.append(ids, size)] += earlier.arrays[DOCUMENT_FREQUENCIES]
        return {
            DOCUMENT_FREQUENCIES: counts,
            TEXT_COLUMNS: ids[earlier.arrays[TEXT_COLUMNS]].astype(np.int32),
        }
    if not index or earlier or len(index.corpus) - index.counts.sum() < thresholds.COLLECTION_FROM_DOCUMENTS:
        return {}
    # With as many dimensions as words, the vectors already tell the words apart.
    has_columns = "dim" not in corpus_info.requested and size > corpus_info.settings.dim
    columns = np.arange(min(size, _MAX_TEXT_COLUMNS) * has_columns, dtype=np.int32)
    return {DOCUMENT_FREQUENCIES: _tally(index), TEXT_COLUMNS: columns}
