"""The rules by which word frequencies become a vocabulary: for a first text, and for more of it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from ptcm_scale.corpora import (
    Lexicon,
    Tokenizer,
    TokenizerFunction,
    Vocabulary,
    combine,
    commonest,
    listed_stopwords,
    read_vocabulary,
    vocabulary,
    with_counts,
)
from ptcm_scale.counting import phrases
from ptcm_scale.counting.counted import Census, Counted
from ptcm_scale.counting.drift import given_rho, rho_by_frequency
from ptcm_scale.errors import NoWordsError, PtcmError, option, whole
from ptcm_scale.runtime import Note, Progress, Run
from ptcm_scale.settings import Choices, Settings, Words
from ptcm_scale.store import Arrays, flattened

_AUTO_STOPWORDS, _AUTO_FROM = 100, 10_000
_SHORT_TEXT = 100  # tokens: a few sentences, which are given for the sake of their words


def recounted(census: Census, chosen: Lexicon, seen: Lexicon, tokens: int) -> Counted:
    """Counts of these words that have everything but their matrices."""
    types = max(census.types, seen.size)  # at least: the dropped words of earlier text may be unknown
    census = replace(census, vocabulary=Vocabulary(chosen), tokens=tokens, types=types)
    return Counted(census, Arrays(flattened(seen=seen) if census.settings.keep_counts else {}))


class FirstRules:
    """Side files are read on construction, so that a bad one fails before the text is read."""

    def __init__(
        self, asked: Choices, settings: Settings, tokenizer: Tokenizer, drops_common: bool, progress: Progress
    ) -> None:
        tokenizer.normalise("a")  # an unknown stemmer fails here too
        self.phrases: phrases.Rule = settings.min_count if settings.phrases else []
        shared = settings.vocabulary
        if isinstance(shared, str) and os.path.isdir(shared):
            model = Counted.read(shared).census  # whose words are found only as it tokenized them
            shared, tokenizer = (
                tuple(sorted(model.vocabulary.words)),
                replace(tokenizer, version=model.tokenizer_version),
            )
        elif shared is not None:
            words = read_vocabulary(shared, progress) if isinstance(shared, str) else shared
            shared = tuple(sorted({form for word in words for form in (word, tokenizer.normalise(word))}))
        if shared is not None:
            settings = replace(settings, vocabulary=shared, min_count=1, max_vocab=None)
        stopwords = sorted(listed_stopwords(settings.stopwords, tokenizer, progress))
        rates = given_rho(settings, tokenizer, progress)
        blank = Census(Vocabulary(Lexicon.of([])), settings, asked, 0, 0, stopwords, rates)
        several = len(settings.rho) if isinstance(settings.rho, tuple) else 0
        self.census = replace(blank, tokenizer_version=tokenizer.version, separate_rates=several)
        self.known, self.earlier = list[Lexicon](), cast(Counted | None, None)
        self.tokenizer, self._drops_common = tokenizer, drops_common and shared is None

    def _stop_rule(self, seen: Lexicon, note: Note) -> Words:
        settings = self.census.settings
        if settings.stopwords != "auto":
            return settings.stopwords
        size = min(vocabulary.how_many(seen, settings.min_count), settings.max_vocab or seen.size)
        if not self._drops_common or size <= _AUTO_FROM:
            return "none"
        note(
            f"dropping the {_AUTO_STOPWORDS} commonest words as stop words, since the vocabulary passes "
            f"{_AUTO_FROM:,}; set {option('stopwords')} to none to keep them"
        )
        return f"top:{_AUTO_STOPWORDS}"

    def take(self, lexicons: Sequence[Lexicon], name: str, run: Run) -> Counted:
        seen, census = combine(lexicons, run.pool, run.scratch), self.census
        settings = replace(census.settings, stopwords=self._stop_rule(seen, run.progress.note))
        stopwords, rates = set(census.stopword_list), census.word_rho
        if isinstance(settings.stopwords, str) and settings.stopwords.startswith("top:"):
            stopwords = set(commonest(seen, 1, int(settings.stopwords[4:]), (), run.scratch).words())
        if settings.vocabulary is None:
            chosen = commonest(seen, settings.min_count, settings.max_vocab, stopwords, run.scratch)
        else:
            chosen = with_counts((word for word in settings.vocabulary if word not in stopwords), seen)
        vocabulary.check_not_empty(chosen, seen, settings.min_count, name)
        if settings.word_rho == "frequency":
            rates = rho_by_frequency(cast(float, settings.rho), chosen.words(), chosen.counts)
        census = replace(census, settings=settings, stopword_list=sorted(stopwords), word_rho=rates)
        return recounted(census, chosen, seen, int(seen.counts.sum()))


class UpdateRules:
    """Known words stay. Others join once their count reaches the model's min_count.

    Their uses in earlier text count only if the model kept its counts. The words of the new text join
    sooner, at the `min_count` given here. Where a method is meant to learn
    `from_one_use`, those of a short text join at once.
    """

    def __init__(
        self,
        earlier: Counted,
        function: TokenizerFunction | None,
        min_count: int | None = None,
        from_one_use: bool = False,
    ) -> None:
        self.min_count = None if min_count is None else whole("min_count", min_count)
        self._from_one_use = from_one_use
        if min_count and earlier.census.settings.vocabulary is not None:
            raise PtcmError(
                f"{option('min_count')} cannot add words to a model with a fixed {option('vocabulary')}"
            )
        self.census, self.known, self.earlier = earlier.census, [earlier.seen], earlier
        self.tokenizer = self.census.settings.make_tokenizer(function, self.census.tokenizer_version)
        self.phrases: phrases.Rule = self.census.phrase_rounds

    def _joining(self, text: Lexicon, seen: Lexicon, settled: set[str], run: Run) -> list[str]:
        settings, short = self.census.settings, text.counts.sum() <= _SHORT_TEXT
        room = settings.max_vocab and max(0, settings.max_vocab - self.census.vocabulary.size)
        least = self.min_count or (1 if short and self._from_one_use else settings.min_count)
        candidates = with_counts(text.words(), seen) if self.min_count or least < settings.min_count else seen
        new = commonest(candidates, least, room, settled, run.scratch).words()
        if short and room != 0 and (left := sorted(set(text.words()) - settled - set(new))):
            run.progress.note(
                f"left out as too rare: {', '.join(left[:5])}{', ...' * (len(left) > 5)}; "
                f"set {option('min_count')} to 1 to learn every new word",
                anonymous="",
            )
        return new

    def take(self, lexicons: Sequence[Lexicon], name: str, run: Run) -> Counted:
        if not any(lexicon.size for lexicon in lexicons):
            raise NoWordsError(f"{name}: the input is empty, or holds no words")
        seen, known = combine([*self.known, *lexicons], run.pool, run.scratch), self.census.vocabulary.words
        settings, stopwords = self.census.settings, set(self.census.stopword_list)
        if settings.vocabulary is not None:
            new = [word for word in settings.vocabulary if word not in stopwords]
        else:
            new = self._joining(combine(lexicons, run.pool, run.scratch), seen, stopwords | set(known), run)
        tokens = self.census.tokens + sum(int(lexicon.counts.sum()) for lexicon in lexicons)
        return recounted(self.census, with_counts([*known, *new], seen), seen, tokens)


Rules = FirstRules | UpdateRules
