"""The status page: one HTML document, with no script and nothing to fetch."""

import base64
import hashlib
from collections.abc import Hashable, Mapping

from quantab._health import Health
from quantab.integrations._spelling import spellings
from quantab.service._charts import charts, ranges
from quantab.service._history import History
from quantab.service._markup import NOTHING, duration, moment, number, remark, score, share, table, text
from quantab.service._style import STYLE
from quantab.stream import Stats

__all__ = ["CONTENT_SECURITY_POLICY", "History", "render"]

CONTENT_SECURITY_POLICY = (
    f"default-src 'none'; style-src 'sha256-{base64.b64encode(hashlib.sha256(STYLE.encode()).digest()).decode()}'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
REFRESH_SECONDS = 10
HOUR = 3600
MOST_ALARMS, MOST_CLASSES, MOST_FIELDS = 20, 50, 200

Names = dict[Hashable, str]


def render(stats: Stats, health: Health | None, history: History) -> str:
    """`health` is None for a stream that is not monitored."""
    ended = history.ended
    fields = [*health.fields, *(alarm.field for alarm in health.alarms)] if health else []
    names = spellings(name for name in (*fields, *(alarm.field for alarm in ended)) if name is not None)
    style, state = _state(stats, health)
    sections = [_alarms(health, history, names) if health else "", _figures(stats, health), _past(health, history)]
    if ended:
        rows = (
            [alarm.kind + _of_field(alarm.field, names), moment(alarm.start), duration(max(0, alarm.end - alarm.start))]
            for alarm in reversed(ended)
        )
        sections.append("<h2>Alarms that have cleared</h2>" + table("ended", ["alarm", "raised", "lasted"], rows))
    if health:
        sections += [_delays(health), _classes(health), _fields(health, names)]
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="refresh" content="{REFRESH_SECONDS}">'
        '<link rel="icon" href="data:,">'  # or the browser would ask for one
        f"<title>quantab: {state}</title><style>{STYLE}</style></head><body>"
        f'<header><h1>quantab: <span class="{style}">{state}</span></h1>{_as_of(history)}</header>'
        f"<main>{''.join(sections)}</main></body></html>"
    )


def _state(stats: Stats, health: Health | None) -> tuple[str, str]:
    if not stats.events:
        return "", "no events yet"
    if health is None:
        return "", "not monitored"
    count = len(health.alarms)
    return ("bad", f"{count:,} alarm{'s' * (count > 1)}") if count else ("good", "no alarms")


def _as_of(history: History) -> str:
    readings = history.readings
    return remark(f"{moment(readings[-1].time)} UTC") if readings else ""


def _of_field(field: Hashable, names: Names) -> str:
    return "" if field is None else f": {text(names[field])}"


def _more(count: int, shown: int, what: str) -> str:
    return remark(f"And {count - shown:,} more {what}, which /metrics has.") if count > shown else ""


def _alarms(health: Health, history: History, names: Names) -> str:
    items = []
    for alarm in health.alarms[:MOST_ALARMS]:
        start = history.raised.get((alarm.kind, alarm.field))
        since = "" if start is None else f' <span class="quiet">since {moment(start)}</span>'
        items.append(f"<li><b>{alarm.kind}{_of_field(alarm.field, names)}</b>{since}<p>{text(alarm.message)}</p></li>")
    return (
        f'<ul class="alarms">{"".join(items)}</ul>{_more(len(health.alarms), MOST_ALARMS, "alarms")}' if items else ""
    )


def _tiles(figures: Mapping[str, str]) -> str:
    return f"<dl>{''.join(f'<div><dt>{name}</dt><dd>{value}</dd></div>' for name, value in figures.items())}</dl>"


def _figures(stats: Stats, health: Health | None) -> str:
    counts = {"events": stats.events, "pending": stats.pending, "scored": stats.correct + stats.wrong}
    figures = {name: f"{count:,}" for name, count in counts.items()}
    figures |= {"accuracy": score(stats.accuracy), "recent accuracy": score(stats.recent_accuracy)}
    if health:
        figures["expected accuracy"] = score(health.expected_accuracy)
        figures |= {"log loss": number(health.log_loss), "AUC": score(health.auc)}
    unusual = {
        "took the default": stats.defaulted,
        "dropped": stats.dropped,
        "duplicate labels": stats.duplicates,
        "conflicting labels": stats.conflicts,
        "unknown labels": stats.unknown,
        "late labels": stats.late,
        "early labels": stats.early,
        "wild times": stats.wild_times,
    }
    return _tiles(figures | {name: f"{count:,}" for name, count in unusual.items() if count})


def _past(health: Health | None, history: History) -> str:
    readings, unit = history.readings, health.label_delay_unit if health else "events"
    if len(readings) < 2 or not readings[-1].events:
        return "<h2>Over time</h2>" + remark("The charts begin a few seconds after the first event.")
    now = readings[-1].time
    last_hour = [reading for reading in readings if now - reading.time <= HOUR]
    spans = {f"The last {duration(now - readings[0].time)}": list(readings)}
    if now - readings[0].time > 2 * HOUR and len(last_hour) > 1:
        spans = {"The last hour": last_hour, **spans}
    shaded = remark("Red marks the times in alarm.") * any(reading.in_alarm for reading in readings[1:])
    return "".join(f"<h2>{title}</h2>{charts(span, unit)}" for title, span in spans.items()) + shaded


def _delays(health: Health) -> str:
    def spell(delay: float) -> str:
        return (
            duration(delay)
            if health.label_delay_unit == "seconds"
            else f"{delay:,.0f} event{'s' * (round(delay) != 1)}"
        )

    delays = {f"{p:.0%} within": spell(delay) for p, delay in health.label_delay.items()}
    return "<h2>Label delays</h2>" + (_tiles(delays) if delays else remark("No label has come lately."))


def _classes(health: Health) -> str:
    names = spellings([*health.precision, *health.recall])
    rows = [
        [text(names[label]), score(health.precision.get(label)), score(health.recall.get(label))]
        for label in sorted(names, key=names.__getitem__)[:MOST_CLASSES]
    ]
    listing = table("classes", ["class", "precision", "recall"], rows) + _more(len(names), MOST_CLASSES, "classes")
    return f"<h2>Classes</h2>{listing}" if rows else ""


def _fields(health: Health, names: Names) -> str:
    kinds: dict[Hashable, list[str]] = {}
    for alarm in health.alarms:
        kinds.setdefault(alarm.field, []).append(alarm.kind)
    rows = []
    for name in sorted(health.fields, key=lambda name: name not in kinds)[:MOST_FIELDS]:
        field = health.fields[name]
        marks = "".join(f' <b class="bad">{kind}</b>' for kind in kinds.get(name, ()))
        shares = map(share, (field.missing, field.repeated, field.unseen))
        rows.append([text(names[name]) + marks, _spread(field.recent), _spread(field.long_run), ranges(field), *shares])
    header = ["field", '<span class="key first">recent</span>', '<span class="key long">long run</span>', ""]
    listing = (
        remark("A quantity shows its 10th percentile, <b>median</b> and 90th percentile.")
        + table("fields", [*header, "missing", "repeated", "unseen"], rows)
        + _more(len(health.fields), MOST_FIELDS, "fields")
    )
    return "<h2>Fields</h2>" + (listing if rows else remark("None has been seen."))


def _spread(quantiles: Mapping[float, float]) -> str:
    figures = (f"<b>{number(value)}</b>" if p == 0.5 else number(value) for p, value in quantiles.items())
    return " · ".join(figures) or NOTHING
