"""What a user gives a TextClassifier (texts, keywords, a tokenizer), checked and turned into words."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NoReturn

from quantab import _core
from quantab.snapshot._kinds import kind
from quantab.text._corpus import characters_in
from quantab.text._words import split_words

Tokenizer = Callable[[str], Iterable[str]]

_MAX_LENGTH = 100_000
_MAX_TOKEN_CHARACTERS = 10 * _MAX_LENGTH


@kind("MissingTokenizer")
class MissingTokenizer(_core.Saved):
    """Stands for the user's own tokenizer in a snapshot, so that the default one is never used by mistake."""

    __slots__ = ()

    def __init__(self) -> None:
        pass

    def __call__(self, text: str) -> NoReturn:
        raise ValueError(
            "this model was saved with a tokenizer of your own, and a snapshot holds no code; "
            "give it back first: model.tokenizer = ... (or stream.model.tokenizer, or fleet.tokenizer)"
        )

    def _parameters(self) -> dict[str, Any]:
        return {}

    def _export(self) -> _core.Exported:
        return _core.Exported(type(self), {}, {})

    def _restore(self, state: dict[str, Any]) -> None:
        pass


def split(tokenizer: Tokenizer | None, x: str) -> list[str]:
    """The words of a text, by the user's tokenizer or else the default one."""
    if not isinstance(x, str):
        raise _core.refusal(TypeError, "x", "x", f"must be a str, got {_core.brief(x)}")
    if len(x) > _MAX_LENGTH:
        raise _core.refusal(ValueError, "x", "x", f"has {len(x):,} characters, and the limit is {_MAX_LENGTH:,}")
    return split_words(x) if tokenizer is None else _own_words(tokenizer, x)


def _own_words(tokenizer: Tokenizer, text: str) -> list[str]:
    tokens = tokenizer(text)
    if isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable):
        raise TypeError(f"tokenizer must give a list of str, got {_core.brief(tokens)}")
    words = tuple(_strings(itertools.islice(tokens, _MAX_TOKEN_CHARACTERS + 1), "the tokenizer's words"))
    if characters_in(words) > _MAX_TOKEN_CHARACTERS:
        raise ValueError(f"the tokenizer's words for one text may have at most {_MAX_TOKEN_CHARACTERS:,} characters")
    return sorted(words)  # it may have given a set, whose order depends on the hash seed


def keyword_list(keywords: Iterable[str]) -> list[str]:
    if isinstance(keywords, str | bytes | Mapping) or not isinstance(keywords, Iterable):
        raise TypeError(f"keywords must be a list of str, got {_core.brief(keywords)}")
    words = sorted(set(_strings(keywords, "keywords")))
    if not words:
        raise ValueError("keywords is empty; give None to have them chosen by information gain")
    return words


def words_in_keywords(tokenizer: Tokenizer | None, keywords: list[str]) -> Iterator[str]:
    for keyword in keywords:
        words = split_words(keyword, lone_ideographs=False) if tokenizer is None else [keyword]
        if not words:
            raise ValueError(f"the keyword {_core.brief(keyword)} has no word in it, so it could never match")
        yield from words


def _strings(values: Iterable[Any], name: str) -> Iterator[str]:
    for value in values:
        if not isinstance(value, str):
            raise TypeError(f"{name} must each be a str, got {_core.brief(value)}")
        yield _core.plain(value, name)


def checked(tokenizer: Tokenizer) -> Tokenizer:
    if not callable(tokenizer):
        raise TypeError(f"tokenizer must be a function from a text to its words, got {_core.brief(tokenizer)}")
    return tokenizer
