"""The panel of alarms: a line for each kind and field, with a bar for each spell."""

from typing import Any

from quantab.cli.alarms import Spell
from quantab.cli.messages import printable
from quantab.cli.output.plot.axis import Axis

ALARMS_DRAWN = 8
RED = "#c21f2c"


def height_for(alarms: list[list[Spell]]) -> float:
    return 0.25 + 0.22 * min(len(alarms), ALARMS_DRAWN)


def draw_alarms(ax: Any, axis: Axis, alarms: list[list[Spell]], *, has_room: bool) -> None:
    """`has_room` says that the space to the right is free for the names."""
    drawn = sorted(alarms[:ALARMS_DRAWN], key=lambda spells: spells[0].first_row)
    for place, spells in enumerate(drawn):
        starts, ends = axis.at([spell.first_row for spell in spells]), axis.at([spell.last_row for spell in spells])
        # The edge keeps a spell in sight, however short.
        ax.broken_barh(list(zip(starts, ends - starts, strict=True)), (place - 0.3, 0.6), color=RED, linewidth=1)
        name = spells[0].kind + ("" if spells[0].field is None else f": {printable(spells[0].field, 28)}")
        ax.axhline(place, color="#dddddd", linewidth=0.6, zorder=0)
        beside = ax.text(1.015, place, name, transform=ax.get_yaxis_transform(), verticalalignment="center")
        beside.set_in_layout(not has_room)
    among = f": the longest of {len(alarms):,}" * (len(alarms) > len(drawn))
    ax.set(title=f"Alarms{among}", yticks=[], ylim=(len(drawn) - 0.5, -0.5))
