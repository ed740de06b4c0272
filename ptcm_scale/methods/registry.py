"""The registry in which methods are looked up by name."""

from ptcm_scale.errors import PtcmError, option
from ptcm_scale.methods.base import Method
from ptcm_scale.methods.mi.method import PpmiMethod
from ptcm_scale.methods.paper.analytic import AnalyticMethod
from ptcm_scale.methods.paper.online.method import OnlineMethod
from ptcm_scale.settings import GivenSettings, Settings, one_of

METHODS: dict[str, Method] = {}
_CHOSEN_BY_PRESET = {"paper": "ptcm"}  # in place of the default method


def register(method: Method) -> None:
    METHODS[method.name] = method


register(PpmiMethod())
register(AnalyticMethod())
register(OnlineMethod())


def method_named(name: object) -> Method:
    return METHODS[str(one_of(METHODS)("method", name))]


def resolve(asked: GivenSettings) -> Settings:
    """The settings that were asked for, over those of the preset, over those of the method."""
    preset = str(asked.get("preset", Settings.preset))
    method = method_named(asked.get("method", _CHOSEN_BY_PRESET.get(preset, Settings.method)))
    one_of(dict.fromkeys(known for each in METHODS.values() for known in each.presets))("preset", preset)
    if preset not in method.presets:
        raise PtcmError(f"{option('preset')} {preset} does not go with {option('method')} {method.name}")
    for other in METHODS.values():
        for own in other.own_settings:
            if own in asked and own not in method.own_settings:
                raise PtcmError(f"{option(own)} applies only to {option('method')} {other.name}")
    for single in ("word_rho", "carry"):
        if single in asked and isinstance(asked.get("rho"), tuple):
            raise PtcmError(f"{option(single)} needs a single {option('rho')}")
    if asked.get("carry") and asked.get("boundary") == "none":
        raise PtcmError(f"{option('carry')} has nothing to act on with {option('boundary')} none")
    return Settings.of({**method.defaults, **method.presets[preset], **asked, "method": method.name})
