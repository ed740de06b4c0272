"""The text of TEI documents."""

import re
from collections.abc import Iterator
from html.entities import html5
from xml.etree import ElementTree

from ptcm_scale.corpora.archives import as_file
from ptcm_scale.corpora.formats.decoded_file import DecodedFile, Record
from ptcm_scale.errors import PtcmError

_ROOT = re.compile(
    r"\s*(?:<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^[>]*(?:\[.*?\])?\s*>\s*)*+<(?:\w+:)?(?:TEI|teiCorpus)[\s>.]",
    re.S,
)
_HIDDEN = {"teiHeader", "facsimile", "standOff", "note", "fw", "del", "desc", "figDesc", "speaker"}
_HIDDEN |= {"rt", "formula"}
_REPLACED = {"sic", "abbr", "orig", "rdg"}  # by the editor's reading, if there is one
_INLINE = {"hi", "emph", "choice", "corr", "expan", "reg", "ex", "add", "supplied", "unclear", "g", "c"}
_INLINE |= {"seg", "subst", "name", "persName", "placeName", "orgName", "rs", "ref", "foreign", "term"}
_INLINE |= {"title", "date", "anchor", "app", "lem", "ruby", "rb", *_REPLACED}
_GAPS = dict.fromkeys(_INLINE, "") | dict.fromkeys(("p", "div", "u"), "\n\n")
_JOIN, _LINE = "\0", "\1"  # no XML has them


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _text(element: ElementTree.Element) -> Iterator[str]:
    is_choice, children = _tag(element) in ("choice", "app"), list(element)
    if is_choice:
        children = [child for child in children if _tag(child) not in _REPLACED | _HIDDEN][:1] or children[:1]
    yield "" if is_choice else element.text or ""
    for child in children:
        tag = _tag(child)
        gap = _JOIN if child.get("break") == "no" else _GAPS.get(tag, _LINE if tag == "lb" else "\n")
        if tag not in _HIDDEN:
            yield from (gap, *_text(child), gap * bool(len(child) or child.text))
        yield "" if is_choice else child.tail or ""


def _documents(file: DecodedFile) -> Iterator[Record]:
    parser = ElementTree.XMLParser(encoding="utf-8")  # whatever it declares, it is that by now
    parser.entity.update({name[:-1]: text for name, text in html5.items() if name[-1] == ";"})  # as DTDs do
    try:
        for _, element in ElementTree.iterparse(as_file(file.blocks), ("end",), parser):
            if _tag(element) in ("TEI", "TEI.2"):
                lines = (line.strip(" \t\r\n") for line in "".join(_text(element)).split(_LINE))
                *broken, last = "\n".join(lines).replace("¬\n", _JOIN).split(_JOIN)
                yield "".join(part.strip().rstrip("-¬") for part in broken) + last.lstrip()
                element.clear()
    except (ElementTree.ParseError, RecursionError) as error:
        raise PtcmError(f"{file.name}: this TEI file is damaged, or nested too deeply: {error}") from None


def read(file: DecodedFile) -> Iterator[Record] | None:
    if not _ROOT.match(file.head):
        return None
    file.announce("TEI, without its header and notes")
    return _documents(file)
