"""The character classes that the scanner uses."""

import re
import unicodedata

# One letter a class, in the order of the scanning kernel's constants.
CLASS_LETTERS = ".LMNIS"

APOSTROPHES, HYPHENS = "'\u2019\u2018\u02bc", "-\u2010\u2011"
JOINERS = "\u200c\u200d"  # part of the spelling in Persian and in Indic scripts
INVISIBLE = frozenset(
    [0xAD, 0x34F, 0x61C, 0x200B, 0x200E, 0x200F, 0xFEFF]
    + [*range(0x202A, 0x202F), *range(0x2060, 0x206A), *range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0)]
)

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana and Han.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\u3400-\u4dbf"
    "\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"
)
_EMOJI = re.compile(
    "[\u231a\u231b\u23e9-\u23fa\u2600-\u2767\u2b50\u2b55\U0001f191-\U0001f19a\U0001f300-\U0001faff]"
)
_REGIONAL_INDICATOR = re.compile("[\U0001f1e6-\U0001f1ff]")

# Characters whose class changed in version 2 of the tokenizer, and their new classes.
_VERSION_2_CLASSES = [
    (re.compile("[\u00b2\u00b3\u00b9\u2070\u2074-\u2079]"), "."),  # superscript digits are mostly footnotes
    (re.compile("[_\u00b7\u05f4\u2027\uff07\uff0d\uff3f]"), "N"),
    (re.compile("[\u05f3\uff9e\uff9f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]"), "M"),
    (_EMOJI, "S"),
    (_REGIONAL_INDICATOR, "S"),
]


def classify(character: str, kind: str, version: int) -> str:
    """A character's letter in CLASS_LETTERS: separator, Letter, Mark, iNner, Invisible or Single."""
    if ord(character) in INVISIBLE:
        return "." if character == "\u200b" and version > 1 else "I"
    if kind == "whitespace":
        return "." if character.isspace() else "L"
    for pattern, letter in _VERSION_2_CLASSES if version > 1 else ():
        if pattern.match(character):
            return letter
    if character in APOSTROPHES + HYPHENS:
        return "N"
    category = unicodedata.category(character)
    if category[0] == "M" or character in JOINERS:
        return "M"
    if category[0] not in "LN":
        return "."
    return "S" if category[0] == "L" and UNSPACED.match(character) else "L"


def joining_class(character: str) -> int:
    """A character's class in the token-joining kernel: plain, digit, Hebrew, emoji or half of a flag."""
    is_hebrew = "\u05d0" <= character <= "\u05ea"
    tests = (character.isdecimal(), is_hebrew, _EMOJI.match(character), _REGIONAL_INDICATOR.match(character))
    return next((number for number, passed in enumerate(tests, 1) if passed), 0)
