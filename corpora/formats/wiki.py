"""The articles of a MediaWiki dump, or of WikiExtractor's output."""

import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from ptcm_scale.corpora.archives import as_file
from ptcm_scale.corpora.formats.decoded_file import DecodedFile, Record
from ptcm_scale.corpora.markup import gap_for
from ptcm_scale.errors import PtcmError

if TYPE_CHECKING:
    from mwparserfromhell.wikicode import Wikicode

_DUMP = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<mediawiki[\s>]")
_EXTRACTED = re.compile(r"\s*<doc id=[^>\n]*>")
_DOC_TAG = re.compile(r"<doc id=[^\n]*?\">|<doc id=[^>\n]*>|(</doc>)")
_NOT_PROSE = """ref references math chem ce gallery imagemap timeline score graph mapframe source
    syntaxhighlight hiero table templatedata templatestyles categorytree inputbox includeonly"""
_IS_MEDIA = re.compile(
    r"\.(?:jpe?g|png|svg|gif|tiff?|og[gva]|webm|webp|pdf|djvu|wav|mp3|flac|midi?|opus|xcf|stl|mpe?g)$",
    re.IGNORECASE,
)
# A dump lists one name of a namespace at most, and wikis take several.
_CATEGORY_NAMES = """category kategorie catégorie categoría categoria categorie kategoria kategori kategória
    luokka flokkur kategorija категория категорія категорија κατηγορία קטגוריה
    تصنيف رده श्रेणी หมวดหมู่ 分类 分類 カテゴリ 분류"""
# In any language, links with a prefix that stand alone on a line are categories, files or other wikis.
_LINKS_ALONE = re.compile(r"^(?:\[\[[^\s:|\[\]]+(?: \w+)?:[^\s\[\]][^\[\]\n]*\]\][ \t]*)+$", re.MULTILINE)
_REDIRECT = re.compile(r"\s*#[^\W\d]+\s*:?\s*\[\[[^\[\]]*\]\]\s*(?:\Z|\[\[|\{\{)|#REDIRECT", re.IGNORECASE)
_SWITCH = re.compile(r"__[^\W_a-z]+(?:_[^\W_a-z]+)*__")
_CONVERSION = re.compile(r"-\{(?:([A-Z;-]*)\|)?([^{}]*)\}-")
_VARIANT = re.compile(r"(?:^|;)\s*(?:[^;=]*=>)?([a-z]{2,3}(?:-[a-z]+)*)\s*:([^;]*)")
_REFERENCE = re.compile(r"<ref\b[^<>]*(?:/>|>(?:[^<]|<(?!/?ref\b))*+</ref\s*>)", re.IGNORECASE)
# In L'''homme'' the first of the marks is an apostrophe.
_ELISION = re.compile(r"(?i)(?<![\w'])([cdjlmnst]|(?:jus|lors|puis)?qu|(?:[dns]?[aeu]|co)ll|un)'(?='{2,3}\w)")
# What the parser leaves as text: bold and italics, and the rows of a table that a template opened.
_LEFT_OVER = re.compile(r"'{2,}|^[ \t]*(?:[|!]|\{\|).*", re.MULTILINE)


def _one_variant(rule: re.Match[str]) -> str:
    """What the language converter shows of -{zh-hans:...;zh-hant:...}-, to a reader of the first script."""
    variants = dict(_VARIANT.findall(rule[2]))
    shown = variants.get("zh-hans") or variants.get("zh-cn") or next(iter(variants.values()), rule[2])
    return "" if set(rule[1] or "") & set("HTD-") else shown.strip()


def _without_switches(text: str) -> str:
    text = _CONVERSION.sub(_one_variant, text) if "-{" in text else text
    return _SWITCH.sub("", text) if "__" in text else text


def _prose(code: "Wikicode", hidden: Collection[str]) -> Iterator[str]:
    """Yield the visible text. `hidden` holds the prefixes of links that a page does not display."""
    for node in code.nodes:
        kind = type(node).__name__
        if kind == "Text":
            yield node.value
        elif kind == "HTMLEntity":
            yield node.normalize()
        elif kind == "Wikilink":
            prefix, colon, _ = str(node.title).strip().partition(":")
            language = node.text is None and re.fullmatch("[a-z]{2,3}(-[a-z]+)*|simple", prefix)
            if not (
                colon
                and (
                    language or prefix.strip().lower() in hidden or _IS_MEDIA.search(str(node.title).strip())
                )
            ):
                shown = "".join(_prose(node.text or node.title, hidden))
                yield shown if node.text else re.sub(r"^:?[a-z]{1,10}:", "", shown)
        elif kind in ("ExternalLink", "Heading") and node.title:
            yield from _prose(node.title, hidden)
        elif kind == "Tag" and (tag := str(node.tag).lower()) not in _NOT_PROSE.split():
            yield from (gap_for(tag), *_prose(node.contents, hidden), gap_for(tag))
        elif kind in ("Template", "Tag"):
            yield " "


def _articles(file: DecodedFile) -> Iterator[Record]:
    import mwparserfromhell

    hidden, text, root = {"file", "image", "media", *_CATEGORY_NAMES.split()}, "", None
    try:
        for event, element in ElementTree.iterparse(as_file(file.blocks), ("start", "end")):
            tag, root = element.tag.rpartition("}")[2], element if root is None else root
            if event == "end" and tag == "namespace" and element.get("key") in ("-2", "6", "14"):
                hidden.add((element.text or "").lower())
            elif event == "end" and tag == "revision":  # only a page's last revision is used
                text = element.findtext("{*}text", "")
                element.clear()
                file.limit.next_record()
            elif event == "end" and tag == "page":
                redirects = element.find("{*}redirect") is not None or _REDIRECT.match(text)
                if element.findtext("{*}ns", "0") == "0" and not redirects:
                    text = _without_switches(_LINKS_ALONE.sub("", _REFERENCE.sub("", text)))
                    code = mwparserfromhell.parse(text, skip_style_tags=True)
                    text = _without_switches("".join(_prose(code, hidden)))
                    yield _LEFT_OVER.sub("", _ELISION.sub(r"\1’", text))
                root.clear()
    except ElementTree.ParseError as error:
        raise PtcmError(f"{file.name}: this MediaWiki dump is truncated or damaged: {error}") from None
    file.announce("a MediaWiki dump, for its articles' prose")


def read_dump(file: DecodedFile) -> Iterator[Record] | None:
    return _articles(file) if _DUMP.match(file.head) else None


def _documents(file: DecodedFile) -> Iterator[str]:
    lines: list[str] = []
    for line in file.lines():
        for piece in _DOC_TAG.split(line):
            if piece == "</doc>":
                yield "".join(lines)
                lines.clear()
            elif piece:
                lines.append(piece)
    yield "".join(lines)


def read_extracted(file: DecodedFile) -> Iterator[Record] | None:
    if not _EXTRACTED.match(file.head):
        return None
    file.announce("WikiExtractor's documents")
    return map(_without_switches, _documents(file))
