"""Learn a Link Grammar from plain text, after Vepstas (2018).

The names below are the public interface. Everything else in this package is internal.
"""

from ptcm_scale.grammar.api import Grammar, learn, load

__all__ = ["Grammar", "learn", "load"]
