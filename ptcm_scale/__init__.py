"""Word meanings from plain text with the predictive Temporal Context Model.

The names below are the public interface. Everything else in this package is internal.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ptcm_scale import grammar, groups
    from ptcm_scale.analysis.paper.experiments import fit_learners, simulate
    from ptcm_scale.api.analysis import compare, evaluate, export, plot, report
    from ptcm_scale.api.opening import load_vectors
    from ptcm_scale.api.training import count, derive, load, merge, train
    from ptcm_scale.corpora import sample_bigrams, toy_language
    from ptcm_scale.errors import PtcmError
    from ptcm_scale.model import Counts, Model

__version__ = "0.3.0"
__all__ = [
    "Counts",
    "Model",
    "PtcmError",
    "compare",
    "count",
    "derive",
    "evaluate",
    "export",
    "fit_learners",
    "grammar",
    "groups",
    "load",
    "load_vectors",
    "merge",
    "plot",
    "report",
    "sample_bigrams",
    "simulate",
    "toy_language",
    "train",
]
_HOMES = {
    "Counts": "model",
    "Model": "model",
    "PtcmError": "errors",
    "sample_bigrams": "corpora",
    "toy_language": "corpora",
}
_HOMES |= dict.fromkeys(["fit_learners", "simulate"], "analysis.paper.experiments")
_HOMES |= dict.fromkeys(["compare", "evaluate", "export", "plot", "report"], "api.analysis")
_HOMES |= dict.fromkeys(["count", "derive", "load", "merge", "train"], "api.training")
_HOMES["load_vectors"] = "api.opening"

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import on first use, so that the command line is in charge of Ctrl-C before anything slow is."""
        if name in ("grammar", "groups", "corpora", "kernels"):
            return importlib.import_module(f"{__name__}.{name}")
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(
            name, getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
        )

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
