"""Numba kernels: arrays in, arrays out.

Call one as `kernels.interning.hash_words(...)`. Its module, and Numba with it, is imported only then.
"""

import importlib
import threading
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from ptcm_scale.kernels.interrupts import run_in_thread

RESET_ID, ABSENT_ID = -1, -2  # in a stream of word ids: the context starts afresh; a word that is left out
MOST_MEETINGS = 0xFFFF  # how often two words met is kept in 16 bits, and stops here
PANEL = 64  # float32 columns summed at once: eight AVX2 registers
AHEAD = 64  # entries of a matrix between a prefetch and its use
LANES = 16  # columns added at once

if TYPE_CHECKING:
    from ptcm_scale.kernels.grammar import disjuncts, exchange, roles, senses, trees, valence
    from ptcm_scale.kernels.sparse import (
        block_loop,
        counting,
        exact_loop,
        occurrences,
        products,
        quantized,
        sums,
        weighting,
    )
    from ptcm_scale.kernels.text import characters, hash_table, phrases, sampling, scanning, token_joining
    from ptcm_scale.kernels.vectors import context_sums, layout, top_k, word_forms
else:
    _importing = threading.RLock()  # Numba's imports are circular, and can deadlock between two threads

    def _imported(module: str) -> ModuleType:
        with _importing:
            return importlib.import_module(module)

    def __getattr__(name: str) -> ModuleType:
        for file in Path(__file__).parent.glob(f"*/{name}.py"):
            return globals().setdefault(
                name, run_in_thread(_imported, f"{__name__}.{file.parent.name}.{name}")
            )
        raise AttributeError(name)
