"""How groups or periods of a text differ, with error bars. The names below are public."""

from ptcm_scale.groups.api import Groups
from ptcm_scale.groups.learning import learn, load

__all__ = ["Groups", "learn", "load"]
