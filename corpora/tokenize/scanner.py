"""Find the words in a chunk of UTF-8."""

from functools import cache

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.corpora.tokenize.characters import CLASS_LETTERS, classify, joining_class
from ptcm_scale.corpora.tokenize.spelling_variants import VARIANTS_VERSION
from ptcm_scale.corpora.tokenize.word_segmentation import SEGMENTING_VERSION, segment_words

RESET = b"\xff"  # marks a context boundary; never occurs in valid UTF-8


def pack_words(words: str) -> np.ndarray:
    """Pack each short word into an int64, the form in which the kernels compare them."""
    return np.array([int.from_bytes(word.encode(), "big") for word in words.split()], np.int64)


_DOMAINS = pack_words("com org net edu gov info io uk eu de fr nl ch ru cn jp ca au")
# French, Italian and Catalan words that lose their last vowel before another
_ELIDED = pack_words("""c d j l m n s t v qu jusqu lorsqu puisqu quoiqu un gl all dall dell nell sull coll
    agl dagl degl negl sugl quest quell nessun ciascun qualcun anch senz tutt com cos dov quand
    bell sant mezz vent trent nient dev quant buon grand""")
_UNIFORM = [(0x3400, 0x4D00), (0x4E00, 0x9F00), (0xAC00, 0xD700), (0x20000, 0x2A600)]  # Han and Hangul


class WordScanner:
    """Finds word boundaries. Code points are classified lazily, 256 at a time."""

    def __init__(self, kind: str, version: int) -> None:
        self._kind, self._version, unclassified = kind, version, kernels.characters.UNCLASSIFIED
        self.classes, self._traits = np.full(0x110000, unclassified, np.uint8), np.zeros(0x110000, np.uint8)
        self._classify_page(0)
        self._byte_classes = np.full(256, unclassified, np.uint8)
        self._byte_classes[:128] = self.classes[:128]
        self._byte_classes[RESET[0]] = kernels.characters.RESET

    def _classify_page(self, point: int) -> None:
        page = range(point & ~0xFF, (point | 0xFF) + 1)
        distinct = page[:1] if any(first <= page.start < last for first, last in _UNIFORM) else page
        self._traits[page] = [joining_class(chr(point)) for point in distinct]
        self.classes[page] = [
            CLASS_LETTERS.index(classify(chr(p), self._kind, self._version)) for p in distinct
        ]

    def edges(
        self, text: np.ndarray, lowered: np.ndarray | None = None, join_broken: bool = True
    ) -> np.ndarray:
        """The start and end of each word, interleaved. With `join_broken`, words may span a line break."""
        edges = np.empty(2 * len(text) + 2, np.int64)
        while (found := kernels.scanning.find_words(text, self.classes, self._byte_classes, edges)) < 0:
            self._classify_page(-1 - found)
        if self._kind == "words" and self._version > 1:
            tables = (self.classes, self._traits, _DOMAINS)
            lowered = text if lowered is None else lowered
            found = kernels.token_joining.join_words(text, lowered, edges[: 2 * found], *tables, join_broken)
        if self._kind == "words" and self._version >= VARIANTS_VERSION:
            found = kernels.elision.split_elisions(text, edges, found, _ELIDED)
        segmenting = self._kind == "words" and self._version >= SEGMENTING_VERSION
        return segment_words(text, edges[: 2 * found]) if segmenting else edges[: 2 * found]


scanner = cache(WordScanner)
