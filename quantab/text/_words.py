"""The default tokenizer. What it gives is kept in snapshots, so its rules are as fixed as their format."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Iterable

from quantab import _core

_IDEOGRAPHS = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_IDEOGRAPH = re.compile(f"[{_IDEOGRAPHS}]")
# Scripts that put no spaces between words: Thai and Lao, Burmese, Khmer, kana and the ideographs.
_UNSPACED = re.compile(f"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff{_IDEOGRAPHS}]+")
# Soft hyphens, joiners, direction marks, variation selectors and byte-order marks.
_INVISIBLE = re.compile("[\xad\u061c\u200c-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef]")
# Holds every long run of characters that decompose to combining marks. Only two of those count as letters.
_MARK_RUN = re.compile(r"(?:[^\w\x00-\u02ff]|[\uff9e\uff9f]){64,}")
_SHORT_TEXT = 256  # too short for the order of its marks to cost much


def split_words(text: str, lone_ideographs: bool = True) -> list[str]:
    """Give the words and emoji of a text, in one case and form. Unspaced scripts give overlapping pairs of letters."""
    if text.isascii():
        return _core.ascii_words(text)
    text = _INVISIBLE.sub("", text)
    if len(text) > _SHORT_TEXT:
        text = _MARK_RUN.sub(_in_canonical_order, text)
    text = unicodedata.normalize("NFKC", text).casefold()
    words = word_pattern().findall(_UNSPACED.sub(_pairs, text))
    return words + _IDEOGRAPH.findall(text) if lone_ideographs else words


def _in_canonical_order(run: re.Match[str]) -> str:
    """Sort marks as `normalize` would, which takes quadratic time over it. Its result stays the same."""
    parts = "".join([unicodedata.normalize("NFKD", character) for character in run[0]])
    groups = itertools.groupby(parts, lambda part: unicodedata.combining(part) > 0)
    return "".join([part for _, group in groups for part in sorted(group, key=unicodedata.combining)])


def _pairs(run: re.Match[str]) -> str:
    letters = run[0]
    return f" {' '.join(letters[i : i + 2] for i in range(max(1, len(letters) - 1)))} "


@functools.cache
def word_pattern() -> re.Pattern[str]:
    # \w leaves out combining marks, and so would cut Hindi or vowelled Arabic in the middle of a word.
    categories = [unicodedata.category(chr(code)) for code in range(0x20000)]
    marks = _ranges(category[0] == "M" for category in categories)
    symbols = _ranges(category == "So" for category in categories)
    return re.compile(rf"\w[\w{marks}]*|[^\x00-\x7f](?<=[{symbols}])")


def _ranges(members: Iterable[bool]) -> str:
    """The inside of a character class, given whether each code point belongs."""
    parts, start = [], 0
    for belongs, run in itertools.groupby(members):
        end = start + len(list(run))
        if belongs:
            parts.append(f"{chr(start)}-{chr(end - 1)}")
        start = end
    return "".join(parts)
