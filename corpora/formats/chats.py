"""The messages of WhatsApp's exports and of IRC logs."""

import itertools
import re
from collections.abc import Iterator

from ptcm_scale.corpora.formats.decoded_file import DecodedFile, Record

_DATE, _TIME = r"\d{1,4}[./-] ?\d\d?[./-] ?\d{1,4}\.?", r"\d\d?[:.]\d\d(?:[:.]\d\d)?"
_CLOCK = rf"(?:[^\s\d]{{2}} ?)?{_TIME}(?:\s?[^\W\d][\w.]*(?:\s\w\.)?)?"  # with AM or PM in any language
_STAMP = re.compile(
    rf"\u200e?(?:\[({_DATE}),? {_CLOCK}\]|({_DATE}),? (?:\w+ )?{_CLOCK} [-–]"
    rf"|\[?({_DATE}[ T])?{_TIME}\]?(?= <| \*| -!-)) "
    r"(?:<[ @+]?([^\s<>]+)> |([^:\r\n]{1,60}):\s)?"
)
# What stands in for a picture or a deleted message. On an iPhone it begins with a left-to-right mark.
_NO_TEXT = re.compile(
    r"^\u200e.*|\u200e?<[^<>]*>\s*$|^\S+\.\w{3,4} \([^()]*\)\s*$"
    r"|^(?:null|This message was deleted|You deleted this message)\s*$"
)


def _messages(file: DecodedFile) -> Iterator[Record]:
    lines: list[str] = []
    columns: dict[str, str] = {}
    for line in itertools.chain(file.lines(), [None]):
        if line is not None and not (stamp := _STAMP.match(line)):
            lines.append(line)
            continue
        if columns.get("sender") and (text := "".join(lines)).strip():  # without one, it is the app's notice
            if file.columns:
                file.columns.current = columns
            yield text
        if line is not None and stamp:
            lines = [_NO_TEXT.sub("", line[stamp.end() :])]
            columns = {"date": stamp[1] or stamp[2] or stamp[3] or "", "sender": stamp[4] or stamp[5]}


def read(file: DecodedFile) -> Iterator[Record] | None:
    if not _STAMP.match(file.head):
        return None
    stamps = list(filter(None, map(_STAMP.match, file.head.splitlines())))
    senders = [stamp[4] or stamp[5] for stamp in stamps if stamp[4] or stamp[5]]
    if len(senders) < max(2, 0.6 * len(stamps)) or len(set(senders)) == len(senders) > 4:  # a diary, or a log
        return None
    file.announce("a chat, without its times, senders and notices")
    return _messages(file)
