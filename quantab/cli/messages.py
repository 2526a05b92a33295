"""Lines of plain text for the user, and how they quote what came from a file."""

import contextlib
import sys
import textwrap
import unicodedata
import warnings
from collections.abc import Iterator, Sequence

PAGE_WIDTH = 100
_said: set[str] = set()


class UsageError(Exception):
    """A mistake that the user can mend: one line, and exit status 2."""


def printable(text: object, limit: int | None = None) -> str:
    """Spell out control characters, so that a file's text can neither break a line nor steer the terminal."""
    start = str(text)[: limit and limit + 1]
    spelled = "".join(
        repr(char)[1:-1] if unicodedata.category(char) in {"Cc", "Cs", "Zl", "Zp"} else char for char in start
    )
    return spelled if limit is None or len(spelled) <= limit else spelled[: limit - 1] + "…"


def quoted(text: object) -> str:
    return f"'{printable(text, 60)}'"


def listed(names: Sequence[object], limit: int = 8) -> str:
    shown = ", ".join(printable(name, 60) for name in names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def warn(message: str) -> None:
    tell(f"warning: {message}")


def tell_once(message: str) -> None:
    """However many rows, files or models give cause for it."""
    if message not in _said:
        _said.add(message)
        tell(message)


def warn_once(message: str) -> None:
    tell_once(f"warning: {message}")


@contextlib.contextmanager
def plain_warnings() -> Iterator[None]:
    """The library's warnings as the command's own, a line each. What is said once may be said again from here on."""
    _said.clear()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        warn_once(str(message))

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield


def print_facts(facts: Sequence[tuple[str, object]], *, wrap: bool = False) -> None:
    width = max(len(name) for name, _ in facts) + 2
    wrapper = textwrap.TextWrapper(PAGE_WIDTH - width, break_long_words=False, break_on_hyphens=False)
    for name, value in facts:
        lines = wrapper.wrap(printable(value)) if wrap else [printable(value)]
        print((name.ljust(width) + f"\n{'':{width}}".join(lines)).rstrip())


def print_remark(text: str) -> None:
    print("\n" + textwrap.fill(printable(text), PAGE_WIDTH, break_on_hyphens=False))
