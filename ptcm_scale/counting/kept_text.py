"""A text as word ids in 16 bits, which stands in for its counts: they are some ten times its size."""

from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np

from ptcm_scale.kernels import BOUNDARY_CODE, ESCAPE_CODE, RESET_ID
from ptcm_scale.linalg import offsets_of
from ptcm_scale.runtime import Scratch, disk_array, let_go, slices
from ptcm_scale.store import Arrays

KEPT = "kept"  # the group of its arrays
STEP = 1 << 20  # ids decoded at once


class KeptText:
    """`codes` starts and ends with a boundary. For each ESCAPE_CODE in it, `rare` has the word's id."""

    def __init__(self, arrays: Arrays, size: int) -> None:
        self.codes, self._rare, self.size = arrays[f"{KEPT}.codes"], arrays[f"{KEPT}.rare"], size
        self._arrays = arrays.without(arrays.groups)  # for its complaints
        self._rare_before = offsets_of([self._escapes(span) for span in slices(len(self.codes), STEP)])
        arrays.require(  # kernels trust it
            (self.codes.dtype, self._rare.dtype) == (np.uint16, np.int32)
            and self._rare_before[-1] == len(self._rare)
            and len(self.codes)
            and self.codes[0] == self.codes[-1] == BOUNDARY_CODE,
            KEPT,
        )

    @staticmethod
    def arrays_of(pieces: Iterable[np.ndarray], scratch: Scratch) -> dict[str, np.ndarray]:
        codes, rare = (scratch.spool(dtype, lasting=True) for dtype in (np.uint16, np.int32))
        codes.append(np.array([BOUNDARY_CODE]))
        for ids in pieces:
            codes.append(np.minimum(ids, ESCAPE_CODE))  # RESET_ID wraps round to BOUNDARY_CODE
            rare.append(ids[ids >= ESCAPE_CODE])
        codes.append(np.array([BOUNDARY_CODE]))
        return {f"{KEPT}.codes": codes.finish(), f"{KEPT}.rare": rare.finish()}

    @classmethod
    def joined(cls, texts: Iterable[tuple[Self, np.ndarray]], scratch: Scratch) -> dict[str, np.ndarray]:
        """End to end. Each comes with its words' new ids."""

        def pieces() -> Iterator[np.ndarray]:
            for text, names in texts:
                yield from map(np.append(names, np.int32(RESET_ID)).take, text.pieces())

        return cls.arrays_of(pieces(), scratch)

    def move_to_disk(self) -> None:
        moved = disk_array(self.codes.shape, np.uint16, None)
        for span in slices(len(moved), STEP):
            moved[span] = self.codes[span]
            let_go(moved[span])
        self.codes = moved

    def _escapes(self, span: slice) -> int:
        return int(np.count_nonzero(self.codes[span] == ESCAPE_CODE))

    def ids(self, span: slice) -> np.ndarray:
        codes, step = self.codes[span], span.start // STEP
        ids, rare = codes.astype(np.int32), np.flatnonzero(codes == ESCAPE_CODE)
        first = self._rare_before[step] + self._escapes(slice(step * STEP, span.start))
        ids[codes == BOUNDARY_CODE], ids[rare] = RESET_ID, self._rare[first : first + len(rare)]
        self._arrays.require(ids.min() >= RESET_ID and ids.max() < self.size, KEPT)
        return ids

    def pieces(self) -> Iterator[np.ndarray]:
        return map(self.ids, slices(len(self.codes), STEP))
