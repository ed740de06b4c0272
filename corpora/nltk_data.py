"""What NLTK provides: stemmers, stop lists, its tokenizer and its corpora."""

import importlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ptcm_scale.errors import PtcmError, option


@contextmanager
def _requiring_data(package: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except LookupError:
        raise PtcmError(f"{purpose} needs NLTK data: run python -m nltk.downloader {package}") from None


def _check_language(name: str, language: str, known: list[str]) -> None:
    if language not in known:
        raise PtcmError(f"{option(name)} {language!r} is not a language that NLTK has: {', '.join(known)}")


def stemmer(language: str) -> Callable[[str], str]:
    from nltk.stem.snowball import SnowballStemmer

    _check_language("stem", language, list(SnowballStemmer.languages))

    def stem_keeping_case(word: str) -> str:
        # A new stemmer each time: the Arabic one keeps state, and threads may call this at once.
        stemmed = SnowballStemmer(language).stem(word)  # always lower-case
        return word[: len(stemmed)] if word.lower().startswith(stemmed) else stemmed

    return stem_keeping_case


def stopwords(language: str) -> list[str]:
    from nltk.corpus import stopwords

    with _requiring_data("stopwords", f"{option('stopwords')} {language}, read as the name of a language,"):
        _check_language("stopwords", language, [name for name in stopwords.fileids() if name.islower()])
        return list(stopwords.words(language))


def word_tokenize(text: str) -> list[str]:
    import nltk

    with _requiring_data("punkt_tab", f"{option('tokenizer')} nltk"):
        return list(nltk.word_tokenize(text))


def corpus_documents(name: str) -> Iterator[str]:
    """The documents of an NLTK corpus, without their tags or markup."""
    from nltk.corpus.reader import CorpusReader, PlaintextCorpusReader
    from nltk.corpus.util import LazyCorpusLoader

    corpus = getattr(importlib.import_module("nltk.corpus"), name, None)
    if not isinstance(corpus, LazyCorpusLoader | CorpusReader):
        raise PtcmError(f"nltk:{name}: NLTK has no corpus of that name")
    with _requiring_data(name, f"nltk:{name}"):
        corpus.ensure_loaded()
    for file in corpus.fileids():
        try:
            if isinstance(corpus, PlaintextCorpusReader):
                yield corpus.raw(file)
            elif hasattr(corpus, "strings"):
                yield from corpus.strings(file)
            elif hasattr(corpus, "sents"):
                yield "\n".join(" ".join(sentence) for sentence in corpus.sents(file))
            else:
                yield " ".join(corpus.words(file))
        except (AttributeError, LookupError, NotImplementedError, TypeError, ValueError):
            raise PtcmError(f"nltk:{name}: NLTK cannot read {file} as running text") from None
