"""Long runs of combining marks take linear time, and give the words that they always gave."""

import sys
import unicodedata
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from quantab.text import _words


@pytest.mark.parametrize(
    "marks", ["\u0301\u0316", "\u0f73", "\uff9e\u0301", "\u0301\u200d\u0316", "\U0001d16d\u0316"], ids=ascii
)
def test_a_long_run_reaches_normalize_in_order(marks, monkeypatch):
    """Which sorts by insertion, and so takes linear time only then."""
    given = []

    def normalize(form, text):
        given.append(text)
        return unicodedata.normalize(form, text)

    monkeypatch.setattr(_words, "unicodedata", SimpleNamespace(**vars(unicodedata) | {"normalize": normalize}))
    _words.split_words("a" + marks * 3000)
    parts = [part for character in max(given, key=len) for part in unicodedata.normalize("NFKD", character)]
    assert len(parts) > 6000
    assert not any(before > after > 0 for before, after in pairwise(map(unicodedata.combining, parts)))


def test_sorting_covers_every_mark_and_changes_no_word(monkeypatch):
    characters = map(chr, range(sys.maxunicode + 1))
    marks = [c for c in characters if unicodedata.combining(unicodedata.normalize("NFKD", c)[0])]
    assert _words._MARK_RUN.fullmatch("".join(marks))
    rng, others = np.random.default_rng(0), list("aeé か\u1100\u1161\u093e\u2126\u2122\u00a8\u1fee🙏")
    texts = ["e" + "".join(rng.choice(marks + others * weight, 400)) for weight in (0, 1, 3) * 20]
    sorted_first = [_words.split_words(text) for text in texts]
    monkeypatch.setattr(_words, "_SHORT_TEXT", sys.maxsize)
    assert [_words.split_words(text) for text in texts] == sorted_first
