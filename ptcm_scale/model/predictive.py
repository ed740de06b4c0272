"""The part of Model that is about its matrices and what it expects next."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from ptcm_scale.errors import PtcmError, whole
from ptcm_scale.linalg import Csr, Operator, reciprocal
from ptcm_scale.model.contexts import Passage, Reading
from ptcm_scale.model.gensim_names import GensimNames
from ptcm_scale.model.prediction import Predictor, Step, Surprisal, transitions
from ptcm_scale.model.ranking import Ranking, how_many_words, top
from ptcm_scale.model.slots import around_slots
from ptcm_scale.tables import Table


class Predictive(GensimNames):
    @property
    def M0(self) -> Csr:
        """CSR: M at phi = 0. Row w is the mean context before word w.

        A row sums to one, less the pairs that were pruned: see `keep_counts` in `train`.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> model.M0.toarray()[1].tolist()
        [1.0, 0.0, 0.0]
        """
        matrix = self._counted.matrix("drift").to_scipy(len(self)).astype(np.float64, copy=True)
        sums = matrix @ np.ones(len(self)) + self._counted.pruned_margins("drift")[0]
        matrix.data *= np.repeat(reciprocal(sums), np.diff(matrix.indptr))
        return matrix

    @property
    def M(self) -> Operator:
        """For the paper's methods: `M @ t` is the prediction from context t (eq. 2). Rows sum to one.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> (model.M @ [1, 0, 0]).tolist()
        [0.0, 1.0, 1.0]
        """
        return self._fitted.operator("M")

    @property
    def S(self) -> Operator:
        """For the paper's methods: column w is the semantic representation of word w (eq. 10).

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> (model.S @ [0, 0, 1]).tolist()
        [0.0, 1.0, 0.0]
        """
        return self._fitted.operator("S")

    @cached_property
    def M_bar(self) -> Csr:
        """For ptcm: the accumulator of eq. 5 as CSR. A model in blocks gives each word's 256 largest entries.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> float(model.M_bar.sum())
        3.0
        """
        return self._fitted.accumulator("M_bar")

    @cached_property
    def S_bar(self) -> Csr:
        """For ptcm: the accumulator of eq. 9 as CSR. A model in blocks gives each word's 256 largest entries.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> float(model.S_bar[1, 2])
        1.0
        """
        return self._fitted.accumulator("S_bar")

    def transition_matrix(self) -> Operator:
        """Eq. 45: column w holds the probability of each word after word w.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> (model.transition_matrix() @ [1, 0, 0]).tolist()
        [0.0, 0.5, 0.5]
        """
        return transitions(self._fitted)

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self._fitted, self._lookup)

    def _likeliest(self, shares: np.ndarray, topn: int, min_count: int | None = None) -> Ranking:
        shares = shares[: how_many_words(self.counts, min_count)]
        return top(np.where(shares > 0, shares, -np.inf), self._vocabulary.words, topn)

    def predict(self, text: Passage, topn: int = 10) -> Ranking:
        """The likeliest next words and their probabilities. Words with none are left out.

        Parameters
        ----------
        text : str or list of str
            A string, or its tokens.
        topn : int
            How many to return.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> model.predict("a")
        [('b', 0.5), ('c', 0.5)]
        """
        return self._likeliest(self._predictor.next_word(text), topn)

    def surprisal(self, text: Passage) -> Table[Surprisal]:
        """A row (token, bits, dropped) for every token. Outside the vocabulary, bits is NaN.

        Parameters
        ----------
        text : str or list of str
            A string, or its tokens.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> [(row.token, row.dropped) for row in model.surprisal("a z")]
        [('a', False), ('z', True)]
        """
        return self._predictor.surprisal([text])

    def generate(self, n: int, prompt: Passage | None = None, seed: int | None = None) -> list[str]:
        """Words, each drawn from the prediction after those before it.

        Parameters
        ----------
        n : int
            How many.
        prompt : str or list of str, optional
            The text to go on from.
        seed : int, optional
            For the same words again.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> model.generate(1, prompt="b", seed=0)
        ['a']
        """
        seed = seed if seed is None else whole("seed", seed, 0) and seed
        return self._predictor.generate(whole("n", n, 0, 10**9), prompt or "", seed)

    def infer(
        self, contexts: str | Iterable[Passage], topn: int = 10, *, min_count: int | None = None
    ) -> Ranking:
        """The meaning that a new word would get in some place, as (word, share).

        If a slot is marked, as in "she pulled out the ___ and ate it", it is the new word's nearest
        words, as (word, similarity).

        Parameters
        ----------
        contexts : str or list
            The text before the word, or one with a slot; or several such texts.
        topn : int
            How many to return.
        min_count : int, optional
            Hide rarer words.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> model.infer("b")
        [('a', 1.0)]
        """
        before, after = around_slots([contexts] if isinstance(contexts, str) else list(contexts))
        if not after:
            return self._likeliest(np.mean(self._predictor.meanings(before), 0), topn, min_count)
        used = Reading.of([*before, *after], self._lookup).ids
        if "s" in self._fitted.measures:
            meanings = zip(self._fitted.parts, self._predictor.meanings(before), strict=True)
            scores = np.mean([part.likeness_to(meaning) for part, meaning in meanings], 0)
        elif used.max(initial=-1) < 0:
            raise PtcmError("no word of the context is in the vocabulary")
        else:
            scores = (
                self._fitted.directions
                @ self.embed([[self._vocabulary.words[i] for i in used[used >= 0]]])[0]
            )
        return top(
            scores[: how_many_words(self.counts, min_count)], self._vocabulary.words, topn, used.tolist()
        )

    def associates(self, word: str, topn: int = 10, *, min_count: int | None = None) -> Ranking:
        """What a word calls to mind next, as (word, share).

        For free association, use `most_similar(word, measure="association")`.

        Parameters
        ----------
        word : str
            The only cue.
        topn : int
            How many to return.
        min_count : int, optional
            Hide rarer words.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> model.associates("a")
        [('b', 0.5), ('c', 0.5)]
        """
        return self._likeliest(self._predictor.associates(self._lookup.id(word)), topn, min_count)

    def trace(self, text: Passage) -> Iterator[Step]:
        """For each token: (token, context, prediction, dropped), as they stood just before it.

        Parameters
        ----------
        text : str or list of str
            A string, or its tokens.

        Examples
        --------
        >>> from ptcm_scale import train
        >>> model = train([["a", "b", "a", "c"]], method="ptcm", rho=0, phi=0, min_count=1)
        >>> [step.context.tolist() for step in model.trace("a b")]
        [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]]
        """
        return self._predictor.trace(text)
