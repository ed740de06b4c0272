"""A picture of some words among their neighbours."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ptcm_scale.analysis.pictures import layout
from ptcm_scale.errors import PtcmError, import_extra, printable
from ptcm_scale.linalg import unit
from ptcm_scale.model import Model
from ptcm_scale.runtime import log
from ptcm_scale.store import check_file, writing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_WORDS = 600
_MISSING_GLYPH = "Glyph|Matplotlib currently does not support"  # font_families has already warned
_COLOURS = [f"#{code}" for code in ("0072B2", "D55E00", "00875F", "A0459B", "9A6A00", "C2185B", "37474F")]
_COLOURS += ["#5E35B1", "#00838F", "#6D4C41"]
_GIVEN_STYLE = {"color": "white", "size": 12, "weight": "bold"}
_DPI, _MAX_LABEL_CHARS = 130, 40
_SIGNATURE, _MAX_PICTURE_BYTES = "Drawn by ptcm-scale", 1 << 26  # to recognise our own pictures
_SIGNED: dict[str, dict[str, Any]] = {"png": {"metadata": {"Software": _SIGNATURE}}}
_SIGNED |= dict.fromkeys(["svg", "pdf"], {"metadata": {"Creator": _SIGNATURE}})
_SIGNED |= dict.fromkeys(["jpg", "jpeg"], {"pil_kwargs": {"comment": _SIGNATURE}})


def font_families(labels: Sequence[str]) -> list[str]:
    """The default font, then installed ones that have the characters it lacks."""
    from matplotlib import font_manager

    missing, families = set(map(ord, "".join(labels))), []
    installed = font_manager.fontManager.ttflist
    for font in sorted(installed, key=lambda font: (font.name != "DejaVu Sans", font.fname)):
        if missing and font.style == "normal" and "Last Resort" not in font.name:
            with suppress(OSError, RuntimeError):
                if covered := missing & font_manager.get_font(font.fname).get_charmap().keys():
                    missing -= covered
                    families.append(font.name)
    if missing:
        log.warning(f"no installed font has {''.join(map(chr, sorted(missing)[:10]))!r}; try Noto")
    return families or ["DejaVu Sans"]


def _is_signed(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return _SIGNATURE.encode() in file.read(_MAX_PICTURE_BYTES)
    return False


def check_picture(path: Path, force: bool) -> None:
    check_file(path, force, _is_signed)


def save_figure(figure: "Figure", path: Path) -> None:
    format = path.suffix[1:].lower() or "png"
    if format not in _SIGNED:
        raise PtcmError(f"{path}: the picture's name must end in .png, .svg, .pdf or .jpg")
    with warnings.catch_warnings(), writing(path) as out:
        warnings.filterwarnings("ignore", _MISSING_GLYPH)
        with import_extra("matplotlib", "plot").rc_context({"svg.fonttype": "none"}):
            figure.savefig(out, format=format, **_SIGNED[format])


def _groups(
    model: Model, words: Sequence[str], topn: int, min_count: int | None
) -> tuple[list[str], dict[str, int]]:
    """The given words, and a map from every plotted word to the index of its nearest given word."""
    given = list(dict.fromkeys(model._vocabulary.words[model._lookup.id(word)] for word in words))
    nearest = partial(model.most_similar, topn=topn, min_count=min_count)
    found = [(-score, other, number) for number, word in enumerate(given) for other, score in nearest(word)]
    groups = {word: number for number, word in enumerate(given)}
    for _, other, number in sorted(found):
        groups.setdefault(other, number)
    return given, groups


def draw_map(
    model: Model, words: Sequence[str], path: Path, topn: int, min_count: int | None
) -> dict[str, str]:
    """Draw the map, and return each plotted word with its nearest given word."""
    if not words:
        raise PtcmError("a map needs at least one word")
    figures, agg = (import_extra(f"matplotlib.{name}", "plot") for name in ("figure", "backends.backend_agg"))
    given, groups = _groups(model, words, topn, min_count)
    if len(groups) > MAX_WORDS:
        raise PtcmError(f"{len(groups):,} words would not be readable; the most is {MAX_WORDS}, so lower -n")
    labels = [printable(word) for word in groups]
    labels = [s if len(s) <= _MAX_LABEL_CHARS else s[: _MAX_LABEL_CHARS - 1] + "…" for s in labels]
    inches = np.array([8.5, 5.5]) * max(1, np.sqrt(len(groups) / 70))
    figure, area, families = figures.Figure(inches, dpi=_DPI), inches * _DPI, font_families(labels)
    renderer, axes = agg.FigureCanvasAgg(figure).get_renderer(), figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(-20, area[0] + 20), ylim=(-20, area[1] + 20))
    axes.axis("off")
    colours = [_COLOURS[number % len(_COLOURS)] for number in groups.values()]
    plain = {"ha": "center", "va": "center", "parse_math": False, "usetex": False, "family": families}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", _MISSING_GLYPH)
        texts = []
        for i, (label, colour) in enumerate(zip(labels, colours, strict=True)):
            box = {"boxstyle": "round,pad=0.25", "fc": colour if i < len(given) else "white", "ec": "none"}
            style = _GIVEN_STYLE if i < len(given) else {"color": colour, "size": 10}
            texts.append(axes.text(0, 0, label, bbox=box, **plain, **style))
        sizes = np.array([text.get_window_extent(renderer).size for text in texts]) * 1.05 + [16, 12]
        points = layout.by_distance(unit(model[list(groups)].astype(np.float64)))
        middle, extent = (points.min(0) + points.max(0)) / 2, np.maximum(np.ptp(points, axis=0), 1e-9)
        points = 0.5 + 0.86 * (points - middle) / extent
        points = layout.without_overlap(points * area, sizes, area)
        for text, point, number, colour in zip(texts, points, groups.values(), colours, strict=True):
            text.set_position(point)
            axes.plot(*np.array([point, points[number]]).T, color=colour, alpha=0.25, linewidth=0.8)
    save_figure(figure, path)
    return {word: given[number] for word, number in groups.items()}
