"""The dialogue of SubRip and WebVTT subtitles."""

import itertools
import re
from collections.abc import Iterator

from ptcm_scale.corpora.formats.decoded_file import DecodedFile, Record

_TIMING = re.compile(r"^[ \t]*(?:\d+:)?\d+:\d+(?:[.,:]\d+)?[ \t]*-->[ \t]*\d+:\d+")
_START = re.compile(r"\s*(?:WEBVTT\b|(?:\d+[ \t]*[\r\n]+)?" + _TIMING.pattern[1:] + ")")
_STYLE = re.compile(r"</?(?:[biucv]|font|lang|ruby)(?:[ .][^<>]*)?>|<rt>[^<]*</rt>|<[\d:.]+>|\{\\[^{}]*\}")


def _cue_lines(file: DecodedFile) -> Iterator[str]:
    """The lines after each timing. In WebVTT an empty line ends them; in SubRip, the next number."""
    in_cue, previous = False, ""
    is_webvtt, rolling = file.suffix == ".vtt" or "WEBVTT" in file.head[:100], "<c>" in file.head
    for line, following in itertools.pairwise(itertools.chain(file.lines(), [""])):
        if _TIMING.match(line):
            in_cue = True
        elif is_webvtt and not line.strip("\r\n"):
            in_cue = False
        elif in_cue and not (line.strip().isdigit() and _TIMING.match(following)):
            text = _STYLE.sub("", line.replace("<v", " <v")).strip()
            # Automatic captions scroll, and so show each line in two or three cues.
            if text and not (rolling and text == previous):
                yield (previous := text)


def read(file: DecodedFile) -> Iterator[Record] | None:
    if not _START.match(file.head) and not (file.suffix in (".srt", ".vtt") and "-->" in file.head):
        return None
    file.announce("subtitles")
    return iter(["\n".join(_cue_lines(file))])
