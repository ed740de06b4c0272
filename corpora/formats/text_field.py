"""Choose the field of a table or JSON record that holds the text."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence

from ptcm_scale.corpora.formats.decoded_file import DecodedFile, NotTextError
from ptcm_scale.errors import option

_TEXT_FIELD_NAMES = frozenset(
    ["text", "content", "contents", "body", "sentence", "document", "paragraph", "review", "article"]
    + ["abstract", "comment", "message", "tweet", "fulltext", "tokens"]
)

# Where a tweet is whole, if `text` has only its start.
WHOLE_TEXT_FIELDS = ["retweeted_status.extended_tweet.full_text", "retweeted_status.full_text"]
WHOLE_TEXT_FIELDS += ["retweeted_status.text", "extended_tweet.full_text", "note_tweet.text", "full_text"]


class NoTextFieldError(NotTextError):
    """A structured file whose text field is neither named nor obvious."""


def field_key(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\s_\-:*\ufeff\u200b\"']+", "", unicodedata.normalize("NFC", name)).casefold()


def is_text_field_name(name: str) -> bool:
    return field_key(name) in _TEXT_FIELD_NAMES


def is_prose(values: Sequence[str]) -> bool:
    filled = [value for value in values if value.strip()]
    return sum(len(re.findall(r"[^\W\d_](?:\s|$)", value)) for value in filled) >= 3 * max(len(filled), 1)


def find_field(asked: str, names: Collection[str]) -> str | None:
    """The one name that is `asked`, exactly or else but for its case and punctuation."""
    matches = [asked] if asked in names else [name for name in names if field_key(name) == field_key(asked)]
    if not matches and "." in asked:  # the path of rows that were taken out of their wrapper
        return find_field(asked.partition(".")[2], names)
    return matches[0] if len(matches) == 1 else None


def choose_field(samples: Mapping[str, Sequence[str]], file: DecodedFile) -> str:
    """Return the name of the text field. `samples` holds the first values of each field."""
    name, field = file.name, file.field
    listing = ", ".join(repr(known) for known in samples) or "none"
    if field is not None:
        if (found := find_field(field, samples)) is None:
            several = field_key(field) in map(field_key, samples)
            problem = "several fields match" if several else "there is no field"
            raise NoTextFieldError(f"{name}: {problem} {field!r}; its fields are {listing}")
        return found
    filled = [known for known, values in samples.items() if any(re.search(r"[^\W\d_]", v) for v in values)]
    for candidates in (
        [known for known in filled if field_key(known) == "text"],
        [known for known in filled if is_text_field_name(known)],
        [known for known in filled if is_prose(samples[known])],
        filled if len(samples) == 1 else [],
    ):
        if len(candidates) == 1:
            file.note(f"{name}: reading the field {candidates[0]!r}; {option('field')} picks another")
            return candidates[0]
    raise NoTextFieldError(f"{name}: say which field holds the text with {option('field')}: {listing}")
