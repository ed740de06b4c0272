"""The text of TEI documents."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from ptcm_scale.corpora.archives import as_file
from ptcm_scale.corpora.formats.decoded_file import DecodedFile, Record
from ptcm_scale.errors import PtcmError

_ROOT = re.compile(
    r"\s*(?:<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^[>]*(?:\[.*?\])?\s*>\s*)*+<(?:\w+:)?(?:TEI|teiCorpus)[\s>.]",
    re.S,
)
_HIDDEN = {
    "teiHeader",
    "facsimile",
    "standOff",
    "note",
    "fw",
    "del",
    "desc",
    "figDesc",
    "speaker",
    "rdg",
    "rt",
    "formula",
}
_REPLACED = {"sic", "abbr", "orig"}  # in a choice, by the editor's reading
_INLINE = {
    "hi",
    "emph",
    "choice",
    "corr",
    "expan",
    "reg",
    "ex",
    "add",
    "supplied",
    "unclear",
    "g",
    "c",
    "seg",
    "subst",
}
_INLINE |= {
    "name",
    "persName",
    "placeName",
    "rs",
    "ref",
    "foreign",
    "term",
    "app",
    "lem",
    "ruby",
    "rb",
    *_REPLACED,
}
_JOIN = "\0"  # no XML has it


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _text(element: ElementTree.Element) -> Iterator[str]:
    is_choice = _tag(element) == "choice"
    yield "" if is_choice else element.text or ""
    children = (
        [child for child in element if _tag(child) not in _REPLACED][:1] or element[:1]
        if is_choice
        else element
    )
    for child in children:
        tag = _tag(child)
        gap = (
            _JOIN
            if child.get("break") == "no"
            else ""
            if tag in _INLINE
            else "\n\n"
            if tag in ("p", "div", "u")
            else "\n"
        )
        if tag not in _HIDDEN:
            yield from (gap, *_text(child), gap * bool(len(child) or child.text))
        yield "" if is_choice else child.tail or ""


def _documents(file: DecodedFile) -> Iterator[Record]:
    parser = ElementTree.XMLParser(encoding="utf-8")  # whatever it declares, it is that by now
    try:
        for _, element in ElementTree.iterparse(as_file(file.blocks), ("end",), parser):
            if _tag(element) in ("TEI", "TEI.2"):
                *broken, last = "".join(_text(element)).split(_JOIN)
                yield "".join(part.strip().rstrip("-¬") for part in broken) + last.lstrip()
                element.clear()
    except (ElementTree.ParseError, RecursionError) as error:
        raise PtcmError(f"{file.name}: this TEI file is damaged, or nested too deeply: {error}") from None


def read(file: DecodedFile) -> Iterator[Record] | None:
    if not _ROOT.match(file.head):
        return None
    file.announce("TEI, without its header and notes")
    return _documents(file)
