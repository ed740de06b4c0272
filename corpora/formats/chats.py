"""The messages of WhatsApp's exports and of IRC logs."""

import itertools
import re
from collections.abc import Iterator

from ptcm_scale.corpora.formats.decoded_file import DecodedFile, Record

_DATE = r"\d{1,4}\u200f?[./-] ?\d\d?\u200f?[./-] ?\d{1,4}\.?"
_TIME = r"\d\d?(?:[:.]| h )\d\d(?:[:.]\d\d)?"
_CLOCK = (
    rf"(?:[^\s\d]{{2}} ?)?{_TIME}(?:\s?[^\W\d][\w.]*+(?:\s[^\W\d][\w.]*+)?)?"  # with any language's AM or PM
)
_WHEN = rf"(?:{_CLOCK},? )?({_DATE})(?:(?:\sг\.)?[,،]?\u200f? (?:[^\W\d]+\.? )?{_CLOCK})?"
_STAMP = re.compile(
    rf"[\u200e\u200f]?(?=.{{0,30}}?{_TIME})(?:\[{_WHEN}\]|{_WHEN} [-–]"
    rf"|\[?({_DATE}[ T])?{_TIME}\]?(?= <| \*| -!-)) "
    r"(?:<[ @+]?([^\s<>]+)> |([^:\r\n]{1,60}):\s)?"
)
# What stands in for a picture or a deleted message. On an iPhone it begins with a left-to-right mark.
_NO_TEXT = re.compile(
    r"^\u200e.*|^\S+\.(?:jpe?g|png|webp|mp[34]|opus|m4a|pdf|vcf|docx?|xlsx?|zip) \([^()]*\)\s*$"
    r"|^(?:null|This message was deleted|You deleted this message)\s*$"
)
_REMARK = re.compile(r"\u200e[^\u200e\n]* omitted\s*$|\u200e?<[^<>]*>\s*$")
_LOG_NOTICE = re.compile(r"^--- (?:Log|Day) .*\n", re.MULTILINE)  # irssi's


def _stamp(line: str) -> re.Match[str] | None:
    return _STAMP.match(line.replace("\xa0", " "))


def _messages(file: DecodedFile) -> Iterator[Record]:
    lines: list[str] = []
    columns: dict[str, str] = {}
    for line in itertools.chain(file.lines(), [None]):
        if line is not None and not (stamp := _stamp(line)):
            lines.append(_LOG_NOTICE.sub("", line))
            continue
        if (
            columns.get("sender") and (text := _REMARK.sub("", "".join(lines))).strip()
        ):  # else the app's notice
            if file.columns:
                file.columns.current = columns
            yield text
        if line is not None and stamp:
            lines = [_NO_TEXT.sub("", line[stamp.end() :])]
            columns = {"date": stamp[1] or stamp[2] or stamp[3] or "", "sender": stamp[4] or stamp[5]}


def read(file: DecodedFile) -> Iterator[Record] | None:
    if not _stamp(_LOG_NOTICE.sub("", file.head[:1000])):
        return None
    stamps = list(filter(None, map(_stamp, file.head.splitlines())))
    senders = [stamp[4] or stamp[5] for stamp in stamps if stamp[4] or stamp[5]]
    # A diary has a heading here and there, and a log a new one on each line.
    least = 0.3 if len(set(senders)) > 1 and len(senders) > 2 * len(set(senders)) else 0.7
    if len(senders) < max(2, least * len(stamps)) or len(set(senders)) == len(senders) > 4:
        return None
    file.announce("a chat, without its times, senders and notices")
    return _messages(file)
