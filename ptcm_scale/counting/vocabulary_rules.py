"""The rules by which word frequencies become a vocabulary: for a first text, and for more of it."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from ptcm_scale import thresholds
from ptcm_scale.corpora import (
    Tokenizer,
    TokenizerFunction,
    Vocabulary,
    WordFrequencies,
    combine,
    commonest,
    load_stopwords,
    read_vocabulary,
    vocabulary,
    with_counts,
)
from ptcm_scale.counting import phrases
from ptcm_scale.counting.context_drift import given_rho, rho_by_frequency
from ptcm_scale.counting.cooccurrence_counts import CooccurrenceCounts, CorpusInfo
from ptcm_scale.errors import NoWordsError, PtcmError, option, whole
from ptcm_scale.runtime import Note, Progress, Run
from ptcm_scale.settings import GivenSettings, Settings, Words
from ptcm_scale.store import Arrays, flattened

_AUTO_STOPWORDS = 100


def without_matrices(
    corpus_info: CorpusInfo, chosen: WordFrequencies, seen: WordFrequencies, tokens: int
) -> CooccurrenceCounts:
    """CooccurrenceCounts for the `chosen` vocabulary, with everything but the matrices."""
    types = max(corpus_info.types, seen.size)  # at least: the dropped words of earlier text may be unknown
    corpus_info = replace(corpus_info, vocabulary=Vocabulary(chosen), tokens=tokens, types=types)
    arrays = flattened(seen=seen) if corpus_info.settings.keep_counts else {}
    return CooccurrenceCounts(corpus_info, Arrays(arrays))


def _listed_phrases(given: Words, tokenizer: Tokenizer, progress: Progress) -> tuple[str, ...]:
    """Each phrase's tokens, with spaces between."""
    entries = read_vocabulary(given, progress) if isinstance(given, str) else given
    split = (list(itertools.chain(*tokenizer.records(entry.replace("_", " ")))) for entry in entries)
    if not (found := {" ".join(words) for words in split if len(words) > 1}):
        raise PtcmError(f"{option('phrase_list')} holds no phrase of two words or more")
    return tuple(sorted(found))


class NewVocabularyRules:
    """Chooses a new model's vocabulary. Word lists are read at once, so that a bad one fails early."""

    def __init__(
        self,
        asked: GivenSettings,
        settings: Settings,
        tokenizer: Tokenizer,
        drops_common: bool,
        progress: Progress,
    ) -> None:
        tokenizer.normalise("a")  # an unknown stemmer fails here too
        shared = settings.vocabulary
        if isinstance(shared, str) and os.path.isdir(shared):
            model = CooccurrenceCounts.read(shared).corpus_info
            shared = tuple(sorted(model.vocabulary.words))
            # Its words are found only if the text is tokenized as it was then.
            tokenizer = replace(tokenizer, version=model.tokenizer_version)
        elif shared is not None:
            words = read_vocabulary(shared, progress) if isinstance(shared, str) else shared
            shared = tuple(sorted({form for word in words for form in (word, tokenizer.normalise(word))}))
        if shared is not None:
            settings = replace(settings, vocabulary=shared, min_count=1, max_vocab=None)
        if settings.phrase_list is not None:
            settings = replace(
                settings, phrase_list=_listed_phrases(settings.phrase_list, tokenizer, progress)
            )
        stopwords = sorted(load_stopwords(settings.stopwords, tokenizer, progress))
        rates = given_rho(settings, tokenizer, progress)
        blank = CorpusInfo(Vocabulary(WordFrequencies.of([])), settings, asked, 0, 0, stopwords, rates)
        several = len(settings.rho) if isinstance(settings.rho, tuple) else 0
        self.corpus_info = replace(blank, tokenizer_version=tokenizer.version, separate_rates=several)
        to_find = [settings.min_count] * (phrases.FOUND_ROUNDS * settings.phrases)
        self.phrases: phrases.Rule = [*blank.phrase_rounds, *to_find]
        self.known, self.earlier = list[WordFrequencies](), cast(CooccurrenceCounts | None, None)
        self.tokenizer, self._drops_common = tokenizer, drops_common and shared is None

    def _stopword_rule(self, seen: WordFrequencies, note: Note) -> Words:
        settings = self.corpus_info.settings
        if settings.stopwords != "auto":
            return settings.stopwords
        size = min(vocabulary.count_frequent_words(seen, settings.min_count), settings.max_vocab or seen.size)
        if not self._drops_common or size <= thresholds.AUTO_STOPWORDS_FROM_WORDS:
            return "none"
        note(
            f"dropping the {_AUTO_STOPWORDS} commonest words as stop words, since the vocabulary passes "
            f"{thresholds.AUTO_STOPWORDS_FROM_WORDS:,}; set {option('stopwords')} to none to keep them"
        )
        return f"top:{_AUTO_STOPWORDS}"

    def take(self, frequency_tables: Sequence[WordFrequencies], name: str, run: Run) -> CooccurrenceCounts:
        seen, corpus_info = combine(frequency_tables, run.pool, run.scratch), self.corpus_info
        settings = replace(corpus_info.settings, stopwords=self._stopword_rule(seen, run.progress.note))
        stopwords, rates = set(corpus_info.stopword_list), corpus_info.word_rho
        if isinstance(settings.stopwords, str) and settings.stopwords.startswith("top:"):
            stopwords = set(commonest(seen, 1, int(settings.stopwords[4:]), (), run.scratch).words())
        if settings.vocabulary is None:
            chosen = commonest(seen, settings.min_count, settings.max_vocab, stopwords, run.scratch)
        else:
            chosen = with_counts((word for word in settings.vocabulary if word not in stopwords), seen)
        vocabulary.check_not_empty(chosen, seen, settings.min_count, name)
        if settings.word_rho == "frequency":
            rates = rho_by_frequency(cast(float, settings.rho), chosen.words(), chosen.counts)
        corpus_info = replace(corpus_info, settings=settings, stopword_list=sorted(stopwords), word_rho=rates)
        return without_matrices(corpus_info, chosen, seen, int(seen.counts.sum()))


class UpdateVocabularyRules:
    """Extends a vocabulary. Known words stay, and others join once they reach the model's min_count.

    Uses in earlier text count only if the model kept its counts. The `min_count` given here admits the new
    text's words sooner. With `learns_from_one_use`, all the words of a short text join.
    """

    def __init__(
        self,
        earlier: CooccurrenceCounts,
        function: TokenizerFunction | None,
        min_count: int | None = None,
        learns_from_one_use: bool = False,
    ) -> None:
        self.min_count = None if min_count is None else whole("min_count", min_count)
        self._learns_from_one_use = learns_from_one_use
        if min_count and earlier.settings.vocabulary is not None:
            raise PtcmError(
                f"{option('min_count')} cannot add words to a model with a fixed {option('vocabulary')}"
            )
        self.corpus_info, self.known, self.earlier = earlier.corpus_info, [earlier.seen], earlier
        self.tokenizer = earlier.settings.make_tokenizer(function, self.corpus_info.tokenizer_version)
        self.phrases: phrases.Rule = self.corpus_info.phrase_rounds

    def _new_words(self, text: WordFrequencies, seen: WordFrequencies, skip: set[str], run: Run) -> list[str]:
        settings, short = self.corpus_info.settings, text.counts.sum() <= thresholds.SHORT_UPDATE_TOKENS
        room = settings.max_vocab and max(0, settings.max_vocab - self.corpus_info.vocabulary.size)
        min_count = self.min_count or (1 if short and self._learns_from_one_use else settings.min_count)
        admits_sooner = self.min_count or min_count < settings.min_count
        candidates = with_counts(text.words(), seen) if admits_sooner else seen
        new = commonest(candidates, min_count, room, skip, run.scratch).words()
        if short and room != 0 and (left := sorted(set(text.words()) - skip - set(new))):
            run.progress.note(
                f"left out as too rare: {', '.join(left[:5])}{', ...' * (len(left) > 5)}; "
                f"set {option('min_count')} to 1 to learn every new word",
                anonymous="",
            )
        return new

    def take(self, frequency_tables: Sequence[WordFrequencies], name: str, run: Run) -> CooccurrenceCounts:
        if not any(frequencies.size for frequencies in frequency_tables):
            raise NoWordsError(f"{name}: the input is empty, or holds no words")
        seen = combine([*self.known, *frequency_tables], run.pool, run.scratch)
        known = self.corpus_info.vocabulary.words
        settings, stopwords = self.corpus_info.settings, set(self.corpus_info.stopword_list)
        if settings.vocabulary is not None:
            new = [word for word in settings.vocabulary if word not in stopwords]
        else:
            text = combine(frequency_tables, run.pool, run.scratch)
            new = self._new_words(text, seen, stopwords | set(known), run)
        tokens = self.corpus_info.tokens + sum(int(table.counts.sum()) for table in frequency_tables)
        return without_matrices(self.corpus_info, with_counts([*known, *new], seen), seen, tokens)


VocabularyRules = NewVocabularyRules | UpdateVocabularyRules
