"""Internal. From word frequencies to the vocabulary, and all else that must be fixed before counting."""

import os
from dataclasses import replace

from ptcm_scale.corpora import vocabulary
from ptcm_scale.corpora.errors import option
from ptcm_scale.corpora.job import Job
from ptcm_scale.corpora.lexicon import Lexicon
from ptcm_scale.corpora.words import TOKENIZER_VERSION, Tokenizer
from ptcm_scale.drift import given_rho, rho_by_frequency
from ptcm_scale.record import Record
from ptcm_scale.settings import Settings

_AUTO_STOPWORDS, _AUTO_FROM = 100, 10_000


def word_arrays(chosen: Lexicon, seen: Lexicon) -> Record:
    meta = {"tokens": int(seen.counts.sum()), "types": seen.size}
    return Record(meta, chosen.arrays("words") | seen.arrays("seen"))


class Census:
    """Side files are read on construction, so that a bad one fails before the text is read."""

    def __init__(self, requested: Settings, tokenizer: Tokenizer, job: Job) -> None:
        self._requested, self._settings, self._job = requested, requested.with_defaults(), job
        self._stopwords = vocabulary.listed_stopwords(self._settings.stopwords, tokenizer, job)
        self._word_rho = given_rho(self._settings, tokenizer, job)
        self._shared = shared = self._settings.vocabulary
        if isinstance(shared, str) and os.path.isdir(shared):
            self._shared = Record.read(shared, "model", "counts").words
        elif shared is not None:
            words = vocabulary.read_vocabulary(shared, job) if isinstance(shared, str) else shared
            self._shared = [form for word in words for form in (word, tokenizer.normalise(word))]

    def _stop_rule(self, seen: Lexicon) -> str | tuple[str, ...]:
        settings = self._settings
        if settings.stopwords != "auto":
            return settings.stopwords
        size = min(vocabulary.how_many(seen, settings.min_count), settings.max_vocab or seen.size)
        if settings.method == "ptcm-mi" or self._shared is not None or size <= _AUTO_FROM:
            return "none"
        self._job.note(
            f"dropping the {_AUTO_STOPWORDS} commonest words as stop words, since the vocabulary passes "
            f"{_AUTO_FROM:,}; set {option('stopwords')} to none to keep them"
        )
        return f"top:{_AUTO_STOPWORDS}"

    def take(self, seen: Lexicon, source_name: str) -> Record:
        """Counts that have everything but their matrices."""
        settings, stopwords = replace(self._settings, stopwords=self._stop_rule(seen)), self._stopwords
        if isinstance(settings.stopwords, str) and settings.stopwords.startswith("top:"):
            stopwords = set(vocabulary.commonest(seen, 1, int(settings.stopwords[4:]), (), self._job).words())
        if self._shared is None:
            chosen = vocabulary.commonest(seen, settings.min_count, settings.max_vocab, stopwords, self._job)
        else:
            settings = replace(settings, vocabulary=self._shared, min_count=1, max_vocab=None)
            chosen = vocabulary.with_counts((word for word in self._shared if word not in stopwords), seen)
        vocabulary.check_not_empty(chosen, seen, settings.min_count, source_name)
        return word_arrays(chosen, seen).changed(
            requested=self._requested.as_dict(),
            settings=settings.as_dict(),
            tokenizer_version=TOKENIZER_VERSION,
            stopword_list=sorted(stopwords),
            word_rho=rho_by_frequency(settings.rho, chosen.words(), chosen.counts)
            if settings.word_rho == "frequency"
            else self._word_rho,
            phrase_list=[],
            notes=[],
        )


def extend(earlier: Record, seen: Lexicon, job: Job) -> Record:
    """The census after more text. Known words stay; others join once their total reaches min_count."""
    settings, stopwords = earlier.settings, set(earlier.meta["stopword_list"])
    if settings.vocabulary is not None:
        new = [word for word in settings.vocabulary if word not in stopwords]
    else:
        room = settings.max_vocab and max(0, settings.max_vocab - earlier.size)
        known = stopwords | set(earlier.words)
        new = vocabulary.commonest(seen, settings.min_count, room, known, job).words()
    record = word_arrays(vocabulary.with_counts([*earlier.words, *new], seen), seen)
    return Record(earlier.counts_only().meta | record.meta, record.arrays, earlier.name)
