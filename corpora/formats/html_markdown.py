"""The text of HTML pages and of Markdown."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser

from ptcm_scale.corpora.formats import gutenberg
from ptcm_scale.corpora.formats.decoded_file import DecodedFile, NotTextError, Record
from ptcm_scale.corpora.markup import gap_for

_START = re.compile(
    r"\s*+(?:<\?xml[^>]*+>\s*+)?(?>\s*+<!--.*?-->)*+\s*+<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.S
)
_FRONT_MATTER = re.compile(
    r"""\A\s*(---|\+\+\+)[ \t]*\n(?=[\w"'.-]+ ?[:=]|#)"""
    r"""(?:(?:[\w"'.-]+ ?[:=]|[ \t#\[\]]|- ).*\n|\n)*?(?:\1|\.\.\.)[ \t]*$""",
    re.MULTILINE,
)
# Floods of marks, and brackets that open and open: they hold no words, and the parser crawls on them.
_SLOW_TO_PARSE = re.compile(r"[^\w\n]{500,}|\[(?=(?:[^][]{0,200}+\[){4})")
_INVISIBLE_TAGS = "script|style|title|template|noscript|svg|math|rt|rp|iframe|textarea"


class _TextExtractor(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._preformatted = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._preformatted += tag == "pre"
        self.pieces.append(gap_for(tag))

    def handle_endtag(self, tag: str) -> None:
        self._preformatted -= tag == "pre" and self._preformatted > 0
        self.pieces.append(gap_for(tag) * (tag != "br"))

    def handle_data(self, data: str) -> None:
        self.pieces.append(data if self._preformatted else re.sub(r"(?<!-)[\r\n]+", " ", data))


def _strip_invisible(markup: str) -> str:
    """Remove comments and invisible elements. An unclosed tag hides nothing: it is likely just a mention."""
    closed = "|".join({tag.lower() for tag in re.findall(rf"</({_INVISIBLE_TAGS})\b", markup, re.I)})
    comment = r"<!--(?:(?!<!--).)*?-->"
    element = rf"<({closed or '(?!)'})(?=[\s>])[^<>]*(?<!/)>.*?</\1\s*>"
    markup = re.sub(f"{comment}|{element}", "", markup, flags=re.I | re.S)
    return re.sub(
        rf"<(?:{_INVISIBLE_TAGS})\b[^<>]*>|<!\[[^<>]*\]>|<!--|(?<=</a>)(?=<a\s)", " ", markup, flags=re.I
    )


def html_to_text(markup: str, name: str) -> str:
    """The text that a browser would show."""
    page = _TextExtractor()
    try:
        page.feed(_strip_invisible(markup) + " ")
        page.close()
    except AssertionError as error:  # how the parser objects to a marked section
        raise NotTextError(f"{name}: cannot be read as HTML: {error}") from None
    return "".join(page.pieces)


def read_html(file: DecodedFile) -> Iterator[Record] | None:
    if not _START.match(file.head) and not (file.suffix in (".html", ".htm", ".xhtml") and "<" in file.head):
        return None
    file.announce("HTML")
    text = html_to_text(file.lines().read(), file.name)
    return gutenberg.books(text.splitlines(True)) if gutenberg.is_book(text[: 1 << 16]) else iter([text])


def read_markdown(file: DecodedFile) -> Iterator[Record] | None:
    if file.suffix not in (".md", ".markdown", ".mdown", ".mdx", ".rmd", ".qmd"):
        return None
    from markdown_it import MarkdownIt

    file.announce("Markdown, without its fenced code")
    # An indented block is as often a quotation as code.
    parser = MarkdownIt("js-default", {"html": True}).disable("code")
    parser.add_render_rule("fence", lambda *_: "")
    parser.add_render_rule("softbreak", lambda *_: "<br>")
    text = _FRONT_MATTER.sub("", re.sub("\r\n?", "\n", file.lines().read()))
    return iter([html_to_text(parser.render(_SLOW_TO_PARSE.sub(" ", text)), file.name)])
