"""The picture that --plot draws of a trace."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from quantab.cli.alarms import Spell, by_alarm
from quantab.cli.messages import UsageError, printable, warn
from quantab.cli.output.plot import rolling, summaries
from quantab.cli.output.plot.alarm_bars import draw_alarms, height_for
from quantab.cli.output.plot.axis import Axis
from quantab.cli.output.plot.common import add_legend
from quantab.cli.output.plot.values import draw_values
from quantab.cli.output.time_column import TimeColumn
from quantab.cli.output.trace import Trace
from quantab.snapshot import _atomic

FORMATS = ("png", "svg", "pdf", "jpg", "jpeg", "webp")
CLOSE_UP_SPANS = 60
RARE = 0.3  # of an even share
LEAST_ROWS = 10  # a class with fewer is more likely a slip than what the user looks for
HEIGHTS = {"values": 3.0, "accuracy": 2.2, "precision": 2.2, "loss": 2.2, "concept": 1.6}
SUMMARY_HEIGHT = 3.4
STYLE: Any = {
    "text.parse_math": False,  # a label with dollar signs is text
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def check_path(path: str) -> str:
    """Give the picture's format, before the run rather than after it."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise UsageError(f"--plot {path}: the name must end in .png, .svg, .pdf, .jpg or .webp")
    return kind


def draw(
    trace: Trace,
    path: str,
    *,
    time: TimeColumn | None = None,
    spells: Sequence[Spell] = (),
    headline: str | None = None,
) -> None:
    """With a `headline` the picture is a small one, of the values and the accuracy."""
    trace.finish()
    axis = Axis(trace, time)
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        with _atomic.replacing(path) as file:
            figure = _small(trace, axis, headline) if headline else _whole(trace, axis, by_alarm(spells))
            figure.savefig(file, format=check_path(path))
    if any("Glyph" in str(complaint.message) for complaint in complaints):
        warn("the plot's font lacks some letters; set font.family in Matplotlib's settings to one that has them")


def _small(trace: Trace, axis: Axis, headline: str) -> Figure:
    figure = Figure((9, 4.8), dpi=110, layout="constrained")
    axes = _over_time(figure, axis, trace, {"values": 1, "accuracy": 1}, close_up=False)
    axes["values"].set_title(headline)
    return figure


def _whole(trace: Trace, axis: Axis, alarms: list[list[Spell]]) -> Figure:
    label, share = _rarest(trace)
    wanted = {
        "values": trace.feature is not None,
        "precision": label is not None and share * len(_scored_rows(trace)) < RARE,
        "concept": trace.pool is not None,
    }
    heights = {name: height for name, height in HEIGHTS.items() if wanted.get(name, True)}
    if alarms:
        heights["alarms"] = height_for(alarms)
    with_summaries = label is not None or any(trace.influences.values())
    parts = [sum(heights.values()), *[SUMMARY_HEIGHT] * with_summaries]
    figure = Figure((12, sum(parts)), dpi=110, layout="constrained")
    top, *bottom = figure.subfigures(len(parts), height_ratios=parts, squeeze=False).flat
    axes = _over_time(top, axis, trace, heights, close_up=wanted["values"] and len(trace.spans) > 5 * CLOSE_UP_SPANS)
    if alarms:
        draw_alarms(axes["alarms"], axis, alarms, has_room="close-up" in axes)
    if with_summaries:
        left, right = bottom[0].subfigures(1, 2)
        if label is not None:
            summaries.draw_calibration(left.subplots(), trace, label, share)
        if any(trace.influences.values()):
            summaries.draw_influences((left if label is None else right).subplots(), trace)
    return figure


def _over_time(figure: Any, axis: Axis, trace: Trace, heights: dict[str, float], *, close_up: bool) -> dict[str, Any]:
    grid = [[name, "close-up" if name == "values" else "."][: 1 + close_up] for name in heights]
    ratios = {"width_ratios": [3, 1][: 1 + close_up], "height_ratios": list(heights.values())}
    axes: dict[str, Any] = figure.subplot_mosaic(grid, **ratios)

    legends = {"accuracy": rolling.draw_accuracy(axes["accuracy"], axis, trace)}
    if "precision" in axes:
        legends["precision"] = rolling.draw_precision(axes["precision"], axis, trace, *_rarest(trace))
    if "loss" in axes:
        legends["loss"] = rolling.draw_loss(axes["loss"], axis, trace)
    for name, legend in legends.items():
        add_legend(axes[name], legend).set_in_layout(not close_up)
    if "values" in axes:
        legend = draw_values(axes["values"], axis, trace, trace.spans, with_means=not close_up)
        title = f"Values, and a band between each class's tracked quantiles{', over all keys' * trace.keyed}"
        axes["values"].set(title=title, ylabel=printable(trace.feature, 40))
        if close_up:
            legend |= draw_values(axes["close-up"], axis, trace, trace.spans[-CLOSE_UP_SPANS:], with_means=True)
            axes["close-up"].set_title("The last rows, close up")
        add_legend(axes["close-up" if close_up else "values"], legend)
    if "concept" in axes:
        rolling.draw_concept(axes["concept"], axis, trace)
    for name, ax in axes.items():
        first = trace.spans[-CLOSE_UP_SPANS if name == "close-up" else 0]
        axis.fit(ax, first.end - first.rows, trace.spans[-1].end, ticks=3 if name == "close-up" else 8)
    axes[list(heights)[-1]].set_xlabel(axis.name)
    return axes


def _scored_rows(trace: Trace) -> dict[str, int]:
    reports = (replay.report() for replay in trace.replays.values())
    return max(reports, key=lambda report: report.scored)._true


def _rarest(trace: Trace) -> tuple[Any, float]:
    """Of the classes that are drawn, and its share of the scored rows. Of equals the last, as in the table."""
    rows = _scored_rows(trace)
    enough = sorted((label for label in trace.classes if rows.get(label, 0) >= LEAST_ROWS), reverse=True)
    if not enough or len(rows) < 2:
        return None, 0
    label = min(enough, key=rows.__getitem__)
    return label, rows[label] / sum(rows.values())
