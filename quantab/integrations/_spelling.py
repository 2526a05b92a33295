"""Classes and names of fields as text that is safe to encode, and still tells them apart."""

import itertools
from collections.abc import Hashable, Iterable

LONGEST = 200


def visible(text: str) -> str:
    """With escapes for control characters, marks that turn the text's direction, and lone surrogates."""
    return text if text.isprintable() else "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def spellings(tokens: Iterable[Hashable]) -> dict[Hashable, str]:
    """A different text for each token, whatever their order. Beside "1", the number is `1 (int)`."""
    plain = {token: _plain(token) for token in tokens}
    spelled: dict[Hashable, str] = {token: text for token, text in plain.items() if token == text}
    reserved, taken = set(plain.values()), set(spelled.values())
    for token in sorted(plain.keys() - spelled.keys(), key=repr):
        text = plain[token]
        if text in taken:
            kind = type(token).__name__
            marked = (f"{plain[token]} ({kind}{f' {n}' * (n > 1)})" for n in itertools.count(1))
            text = next(other for other in marked if other not in taken and other not in reserved)
        spelled[token] = text
        taken.add(text)
    return spelled


def _plain(token: Hashable) -> str:
    text = visible(str(token)[: LONGEST + 1]) or "''"  # to Prometheus, an empty label is none
    return text if len(text) <= LONGEST else text[: LONGEST - 1] + "…"
