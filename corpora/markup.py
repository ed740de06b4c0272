"""Remove HTML that is mixed into other text, and warn about the markup that remains."""

import functools
import html
import re
from collections.abc import Iterable, Iterator
from html.entities import html5

from ptcm_scale.runtime import Progress

_INLINE = "a abbr b bdi big cite code del em font i ins kbd mark nobr q small span strike strong tt u var wbr"
_BLOCKS = """address article aside blockquote body button center dd details div dl dt figcaption figure
    footer form h1 h2 h3 h4 h5 h6 head header hr html iframe img input label li link main meta nav ol option
    p pre audio video o:p section select summary table tbody td tfoot th thead title tr ul"""
_GAPS = dict.fromkeys(_INLINE.split(), "") | dict.fromkeys(_BLOCKS.split(), "\n\n")
_GAPS |= {"br": "\n", "sub": "", "sup": " "}

_ENTITY = re.compile(rb"&(?:amp;){0,4}(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w{2,32};|nbsp)")
# Prose has "a<b and c>d" too, and may mention <script>. So attributes must be well formed, and nothing
# reaches across an empty line.
_SAME_PARAGRAPH = rb"\n(?![ \t\r]*\n)"
_ATTRIBUTE = rb"""\s{1,99}(?:[\w:.-]+ ?= ?(?:"[^"<>]*+"|'[^'<>]*+'|[^\s"'<>]++)"""
_ATTRIBUTE += rb"|nowrap|controls|checked|selected|hidden|disabled)"
_TAG = re.compile(
    rb"<!--(?:[^-<\n]++|-(?!->)|<(?!!--)|%b)*+-->|<(script|style)\b[^<>]*>(?:[^<\n]++|<(?!/?\1)|%b)*+</\1>"
    rb"|<[@#][!&]?[A-Z\d]{8,20}(?:\|[^<>]*)?>|<!(?:here|channel)>|<a?:\w+:\d{15,}>"  # Slack, Discord
    rb"|</?([\w:]{1,10})(?:%b)*+\s{0,99}/?>" % (_SAME_PARAGRAPH, _SAME_PARAGRAPH, _ATTRIBUTE),
    re.IGNORECASE,
)
_COLOUR = re.compile(rb"\x1b\[[\d;]{0,40}[mK]")  # ANSI escape codes
# The start of an entity, colour code or tag, which the next block may finish.
_UNCLOSED = re.compile(
    rb"(?:&[#\w;]{0,50}|\x1b\[?[\d;]{0,40}|<[^<>]*+|<!--(?!.*?(?:-->|<!--)).*|<(script|style)\b(?!.*?</\1>).*)\Z",
    re.I | re.S,
)
_MAX_UNCLOSED_BYTES = 1 << 16

_MARKUP = re.compile(
    rb"<[/!]?[A-Za-z-][^<>]{0,300}>|&#?\w{2,8};|\{\{[^{}]{0,300}\}\}|\[\[[^][]{0,300}\]\]|\]\([^\s()]{1,300}\)"
    rb"|\\[a-z]{2,}|\[/?(?:url|img|quote|b|i)(?:=[^]\s]*)?\]|[\d:,.]{5,12} --> [\d:,.]{5,12}"
    rb"|__label__\w+|(?<=\w)[/_](?:NN|VB|JJ|DT|IN\b|nn\b|at\b|in\b)\w*|\d:\d\d:\d\d\.\d+,\d:\d\d:\d\d"
    rb"|\"\w{1,30}\": ?[\"\[{\d]|\b[BI]-[A-Z]{2,}\b"
)
_WORD = re.compile(rb"[\w\x80-\xff]+")
_MAX_MARKUP_SHARE = 0.02  # of the tokens; more gives a warning
_SAMPLE_BYTES = 1 << 14


def gap_for(tag: str) -> str:
    """The whitespace that replaces a tag."""
    return _GAPS.get(tag, " ")


@functools.lru_cache(4096)
def _decode_entity(whole: bytes, given: bytes) -> bytes:
    name = given.decode().rstrip(";") + ";"
    if name[0] == "#" or name in html5:
        return html.unescape(f"&{name}").encode(errors="replace")
    return whole.replace(b"amp;", b"")


def _replace_entity(match: re.Match[bytes]) -> bytes:
    return _decode_entity(match[0], match[1])


def _replace_tag(match: re.Match[bytes]) -> bytes:
    tag = (match[2] or b"sup").decode().lower()
    return _GAPS[tag].encode() if tag in _GAPS else match[0]


_RULES_BY_FIRST_BYTE = {
    b"\x1b": (_COLOUR, lambda _: b""),
    b"&": (_ENTITY, _replace_entity),
    b"<": (_TAG, _replace_tag),
}


def _find_all(text: bytes, mark: bytes, start: int = 0) -> Iterator[int]:
    """Yield each position of `mark`. Many times faster than a regex search when the mark is rare."""
    while (start := text.find(mark, start) + 1) > 0:
        yield start - 1


def unclosed_markup_start(text: bytes, marks: bytes = b"\x1b&<") -> int:
    """The offset of any markup that is still open at the end of `text`, or else `len(text)`."""
    starts = [len(text)]
    for mark in (bytes([mark]) for mark in marks):
        done = 0
        for at in _find_all(text, mark, max(0, len(text) - _MAX_UNCLOSED_BYTES)):
            if at >= done and _UNCLOSED.match(text, at):
                starts.append(at)
                break
            if at >= done and mark == b"<" and (whole := _TAG.match(text, at)):
                done = whole.end()
    return min(starts)


class MarkupCleaner:
    """Removes colour codes, then entities, then known HTML tags. `a < b` and `<unk>` stay."""

    def __init__(self) -> None:
        self.changed = False

    def _replace(self, text: bytes, mark: bytes) -> bytes:
        pattern, replacement = _RULES_BY_FIRST_BYTE[mark]
        pieces, copied, view = list[bytes | memoryview](), 0, memoryview(text)
        for at in _find_all(text, mark):
            match = pattern.match(text, at) if at >= copied else None
            if match and (new := replacement(match)) != match[0]:
                pieces += [view[copied:at], new]
                copied, self.changed = match.end(), True
        return b"".join([*pieces, view[copied:]]) if pieces else text

    def whole(self, text: bytes) -> bytes:
        for mark in _RULES_BY_FIRST_BYTE:
            text = self._replace(text, mark) if mark in text else text
        return text

    def _replace_in_stream(self, blocks: Iterable[bytes], mark: bytes) -> Iterator[bytes]:
        pending = b""
        for block in blocks:
            cut = unclosed_markup_start(text := pending + block, mark)
            pending = text[cut:]
            yield self._replace(text[:cut], mark)
        yield self._replace(pending, mark)

    def stream(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        return functools.reduce(self._replace_in_stream, _RULES_BY_FIRST_BYTE, iter(blocks))


class MarkupShare:
    """Estimates the share of tokens that are markup, from a text's start and a sample of the rest."""

    def __init__(self) -> None:
        self._seen = self._sampled = self._words = self._in_markup = 0
        self._example = ""

    def add(self, text: bytes, name: str) -> None:
        self._seen += len(text)
        if self._sampled < 2 * _SAMPLE_BYTES + self._seen // 2000:
            self._sampled += len(sample := text[:_SAMPLE_BYTES])
            self._words += len(_WORD.findall(sample))
            for found in _MARKUP.findall(sample):
                self._in_markup += len(_WORD.findall(found))
                self._example = self._example or f"{found.decode(errors='replace')[:40]!r} in {name}"

    def report(self, progress: Progress) -> None:
        if self._in_markup > max(2, _MAX_MARKUP_SHARE * self._words):
            message = f"about {self._in_markup / self._words:.0%} of the tokens are markup"
            progress.note(f"{message}, such as {self._example}", message)
