"""Numba kernels: arrays in, arrays out.

Call one as `kernels.hash_table.hash_words(...)`. Its module, and Numba with it, is imported only then.
"""

import importlib
import threading
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from ptcm_scale.kernels.interrupts import run_in_thread

RESET_ID, ABSENT_ID = -1, -2  # special word ids: a context boundary, and an out-of-vocabulary word
MAX_MEETINGS = 0xFFFF  # raw co-occurrence counts are stored in 16 bits, and saturate here
PANEL = 64  # float32 columns summed at once: eight AVX2 registers
PREFETCH_DISTANCE = 64  # matrix entries between a prefetch and its use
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
    from ptcm_scale.kernels.text import (
        characters,
        elision,
        hash_table,
        phrases,
        sampling,
        scanning,
        shingles,
        token_joining,
    )
    from ptcm_scale.kernels.vectors import context_sums, layout, regression, top_k, word_forms
else:
    _import_lock = threading.RLock()  # Numba's imports are circular, and can deadlock between two threads

    def _import_locked(module: str) -> ModuleType:
        with _import_lock:
            return importlib.import_module(module)

    def __getattr__(name: str) -> ModuleType:
        for file in Path(__file__).parent.glob(f"*/{name}.py"):
            module = run_in_thread(_import_locked, f"{__name__}.{file.parent.name}.{name}")
            return globals().setdefault(name, module)
        raise AttributeError(name)
