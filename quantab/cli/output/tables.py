"""Tables of scores. Every cell is plain text, whatever markup it resembles."""

import sys
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from quantab.cli.messages import printable
from quantab.cli.scores import Odds, Scores

BASELINE_NAMES = {"majority": "baseline: majority so far", "last_label": "baseline: last label known"}


def figure(score: float | None, digits: int = 3) -> str:
    return "-" if score is None else f"{score:z.{digits}f}"


def print_scores(scores: dict[str, Scores], best: str | None) -> None:
    """For models that were scored on the same rows."""
    first = next(iter(scores.values()))

    def of_odds(odds: Odds) -> list[str]:
        return [figure(odds.log_loss, 4), figure(odds.auc), figure(odds.average_precision.get(first.rarest or ""))]

    print_table(
        ["model", "accuracy", "balanced", "kappa", "log loss", "AUC", "avg precision"],
        [
            [name, *map(figure, (s.report.accuracy, s.report.balanced_accuracy, s.report.kappa)), *of_odds(s.odds)]
            for name, s in scores.items()
        ],
        [
            *([BASELINE_NAMES[name], figure(score)] for name, score in first.report.baselines.items()),
            ["baseline: class rates so far", "", "", "", *of_odds(first.rates)],
        ],
        bold=[best] if best else [],
    )


def print_table(
    header: Sequence[str], *sections: Sequence[Sequence[str]], bold: Sequence[str] = (), words: int = 1
) -> None:
    """`bold` names the rows to stress, by their first cell. The first columns hold `words`, and the rest figures."""
    columns = [
        Column(Text(name), justify="left" if place < words else "right", overflow="fold")
        for place, name in enumerate(header)
    ]
    table = Table(*columns, box=box.HORIZONTALS, show_edge=False, pad_edge=False)
    for section in sections:
        for row in section:
            table.add_row(*(Text(printable(cell)) for cell in row), style="bold" if row[0] in bold else None)
        table.add_section()
    print()
    Console(width=None if sys.stdout.isatty() else 200).print(table)
