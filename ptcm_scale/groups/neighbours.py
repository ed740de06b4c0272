"""The words nearest to a word as some groups use it, and how those differ from its neighbours in others."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ptcm_scale.groups.state import GroupsState, indicators
from ptcm_scale.groups.targets import Target
from ptcm_scale.linalg import reciprocal, unit
from ptcm_scale.model import Ranking, top

MIN_GROUP_USES = 10  # for a word to have a vector in a group
_MIN_NEIGHBOUR_USES = 3  # in the group; fewer may be misprints
_LISTED = 5  # on each side of a difference


class Shift(NamedTuple):
    """From the first groups to the last, or else from the others to the one that stands apart."""

    group: int | None  # that stands apart
    further: tuple[str, ...]
    nearer: tuple[str, ...]


class Neighbours:
    def __init__(self, state: GroupsState) -> None:
        self._state, self.uses = state, lru_cache(64)(state.uses)
        self.occurring, self.by_group = lru_cache(1024)(self._occurring), lru_cache(64)(self._by_group)

    @cached_property
    def candidates(self) -> np.ndarray:
        """The whole-text vectors of the words that are common enough to be neighbours."""
        return self._state.arrays["vectors"][: max(100, self._state.common)]

    def _occurring(self, groups: tuple[int, ...]) -> np.ndarray:
        counts = self._state.group_counts[list(groups)].sum(0)[: len(self.candidates)]
        return counts >= _MIN_NEIGHBOUR_USES

    def _by_group(self, target: Target) -> tuple[np.ndarray, np.ndarray]:
        """A target's uses in each group, and the sum of its contexts there."""
        uses, width = self.uses(target), self._state.space.width
        adding = indicators(self._state.labels[uses.documents], len(self._state.names)).astype(np.float32)
        return adding @ uses.times, (adding @ uses.sums)[:, :width]

    def vector(self, target: Target, groups: Sequence[int]) -> np.ndarray:
        return unit(self.by_group(target)[1][list(groups)].sum(0))

    def _top(self, scores: np.ndarray, target: Target, groups: Sequence[int], topn: int) -> Ranking:
        scores = np.where(self.occurring(tuple(groups)), scores, -np.inf)
        return top(scores, self._state.words.words, topn, target.ids)

    def nearest(self, target: Target, groups: Sequence[int], topn: int) -> Ranking:
        """Only words that these groups use."""
        return self._top(np.clip(self.candidates @ self.vector(target, groups), -1, 1), target, groups, topn)

    def between(self, target: Target, first: Sequence[int], second: Sequence[int]) -> list[tuple[str, ...]]:
        """The neighbours that are nearer in the `first` groups, and those nearer in the `second`."""
        times = self.by_group(target)[0]
        if min(times[list(first)].sum(), times[list(second)].sum()) < MIN_GROUP_USES:
            return [(), ()]
        a, b = (self.candidates @ self.vector(target, groups) for groups in (first, second))
        if not self._state.is_name[target.ids].any():  # who spoke, and in which year, is no meaning
            a, b = (np.where(self._state.is_name[: len(a)], -1, scores) for scores in (a, b))
        sides = (np.where(a > b, 2 * a - b, -np.inf), first), (np.where(b > a, 2 * b - a, -np.inf), second)
        return [tuple(dict(self._top(scores, target, groups, _LISTED))) for scores, groups in sides]

    def shift(self, target: Target, compared: np.ndarray | None = None) -> Shift:
        """`compared` is true for the groups that take part. By default all do."""
        times, sums = self.by_group(target)
        if compared is not None:
            times, sums = times * compared, sums * compared[:, None]
        using = np.flatnonzero(times).tolist()
        if len(using) < 2:
            return Shift(None, (), ())
        if self._state.times is not None:
            third = max(1, len(using) // 3)
            enough = [
                int(np.searchsorted(np.cumsum(times[order]), MIN_GROUP_USES)) + 1
                for order in (using, using[::-1])
            ]
            early = min(max(third, enough[0]), len(using) - 1)
            return Shift(
                None,
                *self.between(target, using[:early], using[max(early, len(using) - max(third, enough[1])) :]),
            )
        # The group whose split from the rest explains most. Of two, the one that uses the word less.
        apart = sums - times[:, None] * (sums.sum(0) / times.sum())
        explained = (apart**2).sum(1) * reciprocal(times * (times.sum() - times))
        group = (
            int(explained.argmax()) if len(using) > 2 else min(using, key=lambda g: (times[g], sums[g, 0]))
        )
        return Shift(group, *self.between(target, [g for g in using if g != group], [group]))
