"""A run's alarms, for a reader and for a program."""

from collections.abc import Sequence
from typing import Any

from quantab.cli.alarms import Spell, by_alarm, rows_in
from quantab.cli.messages import counted, print_remark, printable
from quantab.cli.output.tables import print_table
from quantab.cli.output.time_column import TimeColumn

ALARMS_SHOWN = 8


def summary(spells: Sequence[Spell], rows: int) -> str:
    return f"during {_share(spells, rows)} of the rows; see below" if spells else "none"


def print_alarms(spells: Sequence[Spell], rows: int, time: TimeColumn | None) -> None:
    def when(row: int, moment: int | None) -> str:
        return f"row {row:,}" if time is None or moment is None else time.text(moment)

    groups, lines = by_alarm(spells), []
    for group in sorted(groups[:ALARMS_SHOWN], key=lambda group: group[0].first_row):
        first, last = group[0], group[-1]
        span = when(first.first_row, first.first_time), "the end" if last.lasts else when(last.last_row, last.last_time)
        lines.append([first.kind, printable(first.field or "", 40), *span, f"{len(group):,}", _share(group, rows)])
    if lines:
        print_table(["alarm", "field", "from", "to", "times", "of the rows"], lines, words=4)
    if len(groups) > ALARMS_SHOWN:
        print_remark(f"And {counted(len(groups) - ALARMS_SHOWN, 'shorter alarm')}; --json has them all.")


def as_json(spells: Sequence[Spell], rows: int, time: TimeColumn | None) -> list[dict[str, Any]]:
    def when(moment: int | None) -> str | float | None:
        return None if time is None or moment is None else time.value(moment)

    return [
        {
            "kind": spell.kind,
            "field": spell.field,
            "first_row": spell.first_row,
            "last_row": spell.last_row,
            "first_time": when(spell.first_time),
            "last_time": when(spell.last_time),
            "cleared": not spell.lasts,
            "share": rows_in([spell]) / rows,
        }
        for spell in spells
    ]


def _share(spells: Sequence[Spell], rows: int) -> str:
    share = rows_in(spells) / rows
    return f"{share:.0%}" if share >= 0.1 else f"{share:.1%}" if share >= 0.001 else "<0.1%"
