"""The text of HTML pages and of Markdown."""

import re
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser

from ptcm_scale.corpora.formats.decoded import Decoded, NotTextError, Record
from ptcm_scale.corpora.markup import gap_for

_START = re.compile(
    r"\s*+(?:<\?xml[^>]*+>\s*+)?(?>\s*+<!--.*?-->)*+\s*+<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.S
)
_FRONT_MATTER = re.compile(
    r"\A\s*(---|\+\+\+)[ \t]*\r?\n(?=[^\n]*[:=]).*?\n(?:\1|\.\.\.)[ \t]*(?=\r?\n|\Z)", re.S
)
_UNSEEN = {"script", "style", "title", "template", "noscript", "svg", "math", "rt", "rp", "iframe"}


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._unseen: list[str] = []
        self._preformatted = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._unseen += [tag] * (tag in _UNSEEN)
        self._preformatted += tag == "pre"
        self.pieces.append(gap_for(tag))

    def handle_endtag(self, tag: str) -> None:
        if tag in self._unseen:
            del self._unseen[len(self._unseen) - 1 - self._unseen[::-1].index(tag) :]
        elif tag in ("head", "body", "ruby"):  # these close what was left open
            self._unseen.clear()
        self._preformatted -= tag == "pre" and self._preformatted > 0
        self.pieces.append(gap_for(tag) * (tag != "br"))

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.pieces.append(data if self._preformatted else re.sub(r"(?<!-)[\r\n]+", " ", data))


def text_of_html(parts: Iterable[str], name: str) -> str:
    """What a browser would show."""
    page = _Page()
    try:
        for part in parts:
            page.feed(part)
        page.feed(" ")
        page.close()
    except AssertionError as error:  # how the parser objects to a marked section
        raise NotTextError(f"{name}: cannot be read as HTML: {error}") from None
    return "".join(page.pieces)


def read_html(file: Decoded) -> Iterator[Record] | None:
    if not _START.match(file.head) and not (file.suffix in (".html", ".htm", ".xhtml") and "<" in file.head):
        return None
    file.announce("HTML")
    return iter([text_of_html(map(bytes.decode, file.blocks), file.name)])


def read_markdown(file: Decoded) -> Iterator[Record] | None:
    if file.suffix not in (".md", ".markdown", ".mdown", ".mdx", ".rmd", ".qmd"):
        return None
    from markdown_it import MarkdownIt

    file.announce("Markdown, without its fenced code")
    # What is merely indented is as often a quotation as code.
    parser = MarkdownIt("js-default", {"html": True}).disable("code")
    parser.add_render_rule("fence", lambda *_: "")
    parser.add_render_rule("softbreak", lambda *_: "<br>")
    return iter([text_of_html([parser.render(_FRONT_MATTER.sub("", file.lines().read()))], file.name)])
