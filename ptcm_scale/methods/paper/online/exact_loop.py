"""The online model exactly: dense M-bar and S-bar, token by token."""

import time
from collections.abc import Iterator

import numpy as np

from ptcm_scale import kernels
from ptcm_scale.counting import CorpusInfo
from ptcm_scale.errors import option
from ptcm_scale.methods.paper.online.accumulators import Accumulators
from ptcm_scale.methods.paper.state import phi_after
from ptcm_scale.runtime import Run
from ptcm_scale.store import Arrays, Checkpoints, StoredData

_CHECKPOINT_SECONDS = 60
_MULTIPLICATIONS_PER_CALL = 1 << 27


class ExactLoop:
    """The paper's loop. It can pause at any token, and resume to the same result."""

    def __init__(
        self,
        corpus_info: CorpusInfo,
        stream: np.ndarray,
        run: Run,
        earlier: Accumulators | None,
        learned: int,
    ) -> None:
        """`earlier` holds the accumulators after `learned` tokens, in this vocabulary's ids."""
        self._corpus_info = corpus_info
        self._stream = stream
        self._run = run
        self.learned = learned
        self.at = 0
        size, ring = corpus_info.vocabulary.size, corpus_info.drift.lags(len(stream)) + 1
        purpose = f"the online loop with {option('keep')} all on {size:,} words"
        run.scratch.require(8 * size * (5 * size + ring), purpose)
        self._first_context = (corpus_info.settings.start == "uniform") / size
        m_bar, s_bar = np.full((2, size, size), self._first_context)
        if earlier:
            m_bar, s_bar = earlier.m_bar.dot(np.eye(size)), earlier.s_bar_transposed.dot(np.eye(size)).T
        self._state = {
            "inputs": np.zeros((ring, size)),
            "m_bar_transposed": m_bar.T.copy(),
            "m_sums": m_bar.sum(1),
            "s_bar_transposed": s_bar.T.copy(),
            "s_sums": s_bar.sum(0),
        }

    def accumulators(self) -> Accumulators:
        m_bar, s_bar_transposed = self._state["m_bar_transposed"].T, self._state["s_bar_transposed"]
        return Accumulators.of(m_bar, s_bar_transposed, self._run.scratch)

    def _learn(self, max_tokens: int) -> None:
        (ring, size), drift = self._state["inputs"].shape, self._corpus_info.drift
        step = max(1, min(_MULTIPLICATIONS_PER_CALL // (size * (size + ring)), 1 << 20, max_tokens))
        words = self._stream[self.at : self.at + step] >= 0
        phis = phi_after(self._corpus_info.settings, self.learned + np.cumsum(words) - words)
        stop = self.at + len(words)
        text = (self._stream, self.at, stop, drift.table(size).copy(), drift.tail, drift.carry)
        kernels.exact_loop.learn_exactly(*text, phis, self._first_context, *self._state.values())
        self.at = stop
        self.learned += int(words.sum())
        self._run.progress.advance(len(words))

    def run(self, checkpoints: Checkpoints, every: int | None) -> Iterator[None]:
        """Learn the stream, and pause whenever the tokens learned are a multiple of `every`."""
        if checkpoint := checkpoints.restore("exact"):
            self._state = {name: np.array(checkpoint.arrays[name]) for name in self._state}
            self.at, self.learned = checkpoint.meta["at"], checkpoint.meta["learned"]
        saved_at, pause = time.monotonic(), _CHECKPOINT_SECONDS
        with self._run.progress.stage("learn", len(self._stream), " tokens"):
            self._run.progress.advance(self.at)
            while self.at < len(self._stream):
                before = self.learned
                self._learn(every - before % every if every else len(self._stream))
                if every and self.learned > before and not self.learned % every:
                    yield
                if checkpoints.active and (now := time.monotonic()) > saved_at + pause:
                    place = {"at": self.at, "learned": self.learned}
                    checkpoints.keep("exact", StoredData("checkpoint", place, Arrays(self._state)))
                    saved_at = time.monotonic()
                    pause = max(pause, int(10 * (saved_at - now)))
