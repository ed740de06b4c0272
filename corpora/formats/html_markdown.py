"""The text of HTML pages and of Markdown."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser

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
_UNSEEN = (
    "script",
    "style",
    "title",
    "template",
    "noscript",
    "svg",
    "math",
    "rt",
    "rp",
    "iframe",
    "textarea",
)


class _Page(HTMLParser):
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


def _without_unseen(markup: str) -> str:
    """One that is never closed hides nothing: it is more likely a mention of the tag."""
    closed = "|".join({tag.lower() for tag in re.findall(rf"</({'|'.join(_UNSEEN)})\b", markup, re.I)})
    comment = r"<!--(?:(?!<!--).)*?-->"
    markup = re.sub(
        rf"{comment}|<({closed or '(?!)'})(?=[\s>])[^<>]*(?<!/)>.*?</\1\s*>", "", markup, flags=re.I | re.S
    )
    return re.sub(rf"<(?:{'|'.join(_UNSEEN)})\b[^<>]*>|<!--|(?<=</a>)(?=<a\s)", " ", markup, flags=re.I)


def text_of_html(markup: str, name: str) -> str:
    """What a browser would show."""
    page = _Page()
    try:
        page.feed(_without_unseen(markup) + " ")
        page.close()
    except AssertionError as error:  # how the parser objects to a marked section
        raise NotTextError(f"{name}: cannot be read as HTML: {error}") from None
    return "".join(page.pieces)


def read_html(file: DecodedFile) -> Iterator[Record] | None:
    if not _START.match(file.head) and not (file.suffix in (".html", ".htm", ".xhtml") and "<" in file.head):
        return None
    file.announce("HTML")
    return iter([text_of_html(file.lines().read(), file.name)])


def read_markdown(file: DecodedFile) -> Iterator[Record] | None:
    if file.suffix not in (".md", ".markdown", ".mdown", ".mdx", ".rmd", ".qmd"):
        return None
    from markdown_it import MarkdownIt

    file.announce("Markdown, without its fenced code")
    # What is merely indented is as often a quotation as code.
    parser = MarkdownIt("js-default", {"html": True}).disable("code")
    parser.add_render_rule("fence", lambda *_: "")
    parser.add_render_rule("softbreak", lambda *_: "<br>")
    text = _FRONT_MATTER.sub("", re.sub("\r\n?", "\n", file.lines().read()))
    return iter([text_of_html(parser.render(text), file.name)])
