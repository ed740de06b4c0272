"""Give the words of a lexicon their one spelling."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ptcm_scale.corpora.tokenize.characters import UNSPACED
from ptcm_scale.corpora.tokenize.lexicon import Lexicon, encode
from ptcm_scale.corpora.tokenize.rules import Tokenizer
from ptcm_scale.corpora.tokenize.vocabulary import with_counts
from ptcm_scale.linalg import offsets_of


def _replaced(lexicon: Lexicon, chosen: np.ndarray, respell: Callable[[str], str]) -> Lexicon:
    text, lengths = lexicon.text.tobytes(), np.diff(lexicon.offsets)
    respelled, copied = bytearray(), 0
    for i in chosen:
        start, stop = lexicon.offsets[i : i + 2].tolist()
        spelling = encode(respell(text[start:stop].decode(errors="replace")))
        respelled += text[copied:start] + spelling
        lengths[i], copied = len(spelling), stop
    respelled += text[copied:]
    return Lexicon(np.frombuffer(respelled, np.uint8), offsets_of(lengths), lexicon.counts)


def normalised(lexicon: Lexicon, tokenizer: Tokenizer) -> Lexicon:
    """The scan has lower-cased ASCII, so most words need nothing more. Broken words wait for `mended`."""
    if not lexicon.size:
        return lexicon
    unfinished = np.maximum.reduceat(lexicon.text, lexicon.offsets[:-1]) >= (0 if tokenizer.stem else 0x80)
    return _replaced(
        lexicon, np.flatnonzero(unfinished), lambda w: w if tokenizer.is_broken(w) else tokenizer.normalise(w)
    )


def _broken(lexicon: Lexicon) -> np.ndarray:
    breaks = np.flatnonzero((lexicon.text == 10) | (lexicon.text == 13))
    return np.unique(np.searchsorted(lexicon.offsets, breaks, "right") - 1)


def find_mends(
    lexicons: Sequence[Lexicon], tokenizer: Tokenizer, known: Sequence[Lexicon] = ()
) -> dict[str, str]:
    """The spelling of each word that a line's end broke, going by the whole text and the `known` words."""
    broken = {word for lexicon in lexicons for word in lexicon.take(_broken(lexicon)).words()}
    broken, counts = set(filter(tokenizer.is_broken, broken)), Counter[str]()
    for word in broken:  # to learn which counts are wanted
        tokenizer.mend(word, lambda candidate: counts.setdefault(candidate, 0))
    for lexicon in (*lexicons, *known) if broken else ():
        found = with_counts(counts, lexicon)
        counts.update(dict(zip(found.words(), found.counts.tolist(), strict=True)))
    return {word: tokenizer.normalise(tokenizer.mend(word, counts.__getitem__)) for word in broken}


def mended(lexicon: Lexicon, mends: Mapping[str, str]) -> Lexicon:
    return _replaced(lexicon, _broken(lexicon), lambda word: mends.get(word, word)) if mends else lexicon


def unspaced_share(lexicons: Sequence[Lexicon]) -> float:
    """Of the tokens: those that are one character of a script that is written without spaces."""
    unspaced = 0
    for part in (part for lexicon in lexicons for part in lexicon.parts()):
        some = part.take(np.flatnonzero(part.text[part.offsets[:-1]] >= 0xE0))
        unspaced += sum(
            n for word, n in zip(some.words(), some.counts.tolist(), strict=True) if UNSPACED.match(word)
        )
    return unspaced / max(1, sum(int(lexicon.counts.sum()) for lexicon in lexicons))
