"""The small pieces of the status page: text, figures and tables. All take plain values and give HTML."""

import html
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from quantab.integrations._spelling import visible

NOTHING = "\N{EN DASH}"
UNITS = (("d", 86_400), ("h", 3600), ("min", 60), ("s", 1))


def text(words: str) -> str:
    """Users' text, which can neither be markup nor turn the direction of what stands beside it."""
    return f"<bdi>{html.escape(visible(words))}</bdi>"


def number(value: float | None) -> str:
    if value is None:
        return NOTHING
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:z.4g}"


def score(value: float | None) -> str:
    return NOTHING if value is None else f"{value:.3f}"


def share(value: float) -> str:
    return f"{value:.1%}" if 0.0005 <= value < 0.1 else f"{value:.0%}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return NOTHING
    unit, size = next(((unit, size) for unit, size in UNITS if seconds >= size), ("ms", 0.001))
    amount = seconds / size
    return f"{amount:,.0f} {unit}" if amount >= 10 else f"{amount:.2g} {unit}"


def moment(time: float, form: str = "%Y-%m-%d %H:%M:%S") -> str:
    return datetime.fromtimestamp(time, UTC).strftime(form)


def table(kind: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Of cells that are HTML already. The first of each row names it."""
    head = "".join(f'<th scope="col">{cell}</th>' for cell in header)
    body = "".join(
        f'<tr><th scope="row">{name}</th>{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>' for name, *cells in rows
    )
    return (
        f'<div class="scroll"><table class="{kind}"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'
    )


def remark(words: str) -> str:
    return f'<p class="quiet">{words}</p>'
