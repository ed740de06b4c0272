"""Aozora Bunko's books, without their ruby, editor's notes and colophon."""

import re
from collections.abc import Iterator

from ptcm_scale.corpora.formats.decoded_file import DecodedFile, Record

# Chinese has the same brackets round titles, but no kana in them.
_RUBY = "(?<=[^\\s、。])《[ぁ-ヿ／″＼ ]+》"
_SIGN = re.compile("【テキスト中に現れる記号について】|［＃[^［］\n]+］|(?:[一-鿿]《[ぁ-ゖ]+》[^《]*+){3}")
_LEGEND = re.compile(r"^-{20,}\s*\n【テキスト中に現れる記号について】.*?^-{20,}", re.MULTILINE | re.DOTALL)
_COLOPHON = re.compile(
    r"^底本[：:]\s*「.{0,5000}?(?:ボランティアの皆さんです。|\Z)", re.MULTILINE | re.DOTALL
)
_MARKS = re.compile(f"※?［＃(?:[^［］]|［[^［］]*］)*］|｜(?=[^《｜\n]{{0,100}}《)|{_RUBY}")


def read(file: DecodedFile) -> Iterator[Record] | None:
    if (
        not ("《" in file.head or "［＃" in file.head)
        or not _SIGN.search(file.head)
        or file.head.lstrip()[0] in "{["
        or file.suffix in (".csv", ".tsv")
    ):
        return None
    file.announce("a book of Aozora Bunko, without its ruby and notes")
    return iter([_MARKS.sub("", _COLOPHON.sub("", _LEGEND.sub("", file.lines().read())))])
