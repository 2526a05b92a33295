"""The status page's charts. Lines are SVG that stretches with the window, and words are HTML that does not."""

import itertools
from collections.abc import Callable, Sequence

from quantab._health import FieldHealth
from quantab.service._history import Reading
from quantab.service._markup import duration, moment, number, score

WIDTH, HEIGHT = 1000, 100
LEAST_RANGE = 0.1  # of a score, so that its noise does not fill the chart

Values = Sequence[float | None]
Spell = Callable[[float | None], str]


def charts(readings: Sequence[Reading], delay_unit: str) -> str:
    """Of two readings or more. A chart with nothing to draw is left out."""

    def of(name: str) -> Values:
        return [getattr(reading, name) for reading in readings]

    def rate(name: str) -> Values:
        pairs = itertools.pairwise(readings)
        rates = [
            (getattr(b, name) - getattr(a, name)) / (b.time - a.time) if b.time > a.time else None for a, b in pairs
        ]
        return [rates[0], *rates]

    delays = {"median": of("usual_delay"), "99%": of("long_delay")}
    in_seconds = delay_unit == "seconds"
    drawn = [
        _chart(
            "Accuracy", readings, {"recent": of("accuracy"), "expected": of("expected_accuracy")}, score, share=True
        ),
        _chart("Log loss", readings, {"recent": of("log_loss")}, number),
        _chart("AUC", readings, {"recent": of("auc")}, score, share=True),
        _chart("Events a second", readings, {"classified": rate("events"), "scored": rate("scored")}, number),
        _chart("Label delay" + " in events" * (not in_seconds), readings, delays, duration if in_seconds else number),
    ]
    return f'<div class="charts">{"".join(drawn)}</div>'


def _chart(title: str, readings: Sequence[Reading], lines: dict[str, Values], spell: Spell, share: bool = False) -> str:
    known = [value for values in lines.values() for value in values if value is not None]
    if not known:
        return ""
    low, high = 0.0, float(f"{1.1 * max(known):.2g}") or 1
    if share:
        high = min(1, round(max(*known, LEAST_RANGE) + 0.02, 2))
        low = max(0, min(round(min(known) - 0.02, 2), high - LEAST_RANGE))
    start, end = readings[0].time, readings[-1].time
    xs = [WIDTH * (reading.time - start) / (end - start or 1) for reading in readings]
    shapes, keys = [_alarm_shade(xs, readings)], []
    for style, (name, values) in zip(("first", "second"), lines.items(), strict=False):
        ys = [None if value is None else HEIGHT * (high - value) / (high - low) for value in values]
        if path := _path(xs, ys):
            shapes.append(f'<path class="{style}" d="{path}"/>')
            keys.append(f'<span class="key {style}">{name} {spell(values[-1])}</span>')
    form = "%H:%M:%S" if end - start < 43_200 else "%b %d %H:%M"
    return (
        f"<figure><figcaption><b>{title}</b> {' '.join(keys)}</figcaption>"
        f'<div class="y"><span>{spell(high)}</span><span>{spell(low) if low else 0}</span></div>'
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" preserveAspectRatio="none" role="img" aria-label="{title} over time">'
        f"{''.join(shapes)}</svg>"
        f'<div class="x"><span>{moment(start, form)}</span><span>{moment(end, form)}</span></div></figure>'
    )


def _path(xs: Sequence[float], ys: Values) -> str:
    """It breaks where there is no value. A step of no length gives a lone point its dot."""
    steps = (
        f"M{x:.0f} {y:.1f}h0" if before is None else f"L{x:.0f} {y:.1f}"
        for x, y, before in zip(xs, ys, [None, *ys], strict=False)
        if y is not None
    )
    return "".join(steps)


def _alarm_shade(xs: Sequence[float], readings: Sequence[Reading]) -> str:
    shades = []
    for in_alarm, run in itertools.groupby(range(1, len(xs)), lambda place: readings[place].in_alarm):
        if in_alarm:
            places = list(run)
            left, right = xs[places[0] - 1], xs[places[-1]]
            shades.append(f'<rect class="shade" x="{left:.0f}" width="{max(3, right - left):.0f}" height="{HEIGHT}"/>')
    return "".join(shades)


def ranges(field: FieldHealth) -> str:
    """A quantity's recent range over its long-run one, on a scale that holds both."""
    if not (field.recent and field.long_run):
        return ""
    halves = [[value / 2 for value in part.values()] for part in (field.recent, field.long_run)]  # against overflow
    low, high = min(map(min, halves)), max(map(max, halves))
    bars = []
    for style, y, values in zip(("first", "long"), (4, 12), halves, strict=True):
        left, right = (4 + 92 * ((end(values) - low) / (high - low) if high > low else 0.5) for end in (min, max))
        bars.append(f'<path class="{style}" d="M{left:.0f} {y}H{right:.0f}"/>')
    return f'<svg class="ranges" viewBox="0 0 100 16" aria-hidden="true">{"".join(bars)}</svg>'
