"""The panel of one feature's values, and of what the models track of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from quantab.cli.messages import printable
from quantab.cli.output.cloud import Point
from quantab.cli.output.plot.axis import Axis
from quantab.cli.output.plot.common import GREY, Legend
from quantab.cli.output.trace import Span, Trace

CLASS_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c564b", "#7b3294")
LARGEST = 1e150  # Matplotlib squares the ends of an axis
MOST_OFF_SCALE = 25


def draw_values(ax: Any, axis: Axis, trace: Trace, spans: list[Span], *, with_means: bool) -> Legend:
    ends = axis.at([span.end for span in spans])
    colours: dict[str | None, str] = dict(zip(sorted(trace.classes), CLASS_COLOURS, strict=False))
    points = [point for span in spans for point in span.points]
    low, high = _view([value for _, value, _ in points])
    ax.set_ylim(low, high)

    def scatter(chosen: Sequence[Point], **style: Any) -> None:
        if chosen:
            rows, values, labels = zip(*chosen, strict=True)
            shades = [colours.get(label, GREY) for label in labels]
            ax.scatter(axis.at(rows), np.clip(values, low, high), c=shades, linewidths=0, **style)

    def line(values: Sequence[float]) -> Any:
        return np.clip(values, low - 100 * (high - low), high + 100 * (high - low))

    scatter([point for point in points if low <= point[1] <= high], s=4, alpha=0.15 if len(points) > 1000 else 0.5)
    extremes = sorted({point for span in spans for point in span.extremes}, key=lambda point: point[1::-1])
    above = [point for point in extremes[-MOST_OFF_SCALE:] if point[1] > high]
    below = [point for point in extremes[:MOST_OFF_SCALE] if point[1] < low]
    scatter(above, s=24, marker="^", clip_on=False)
    scatter(below, s=24, marker="v", clip_on=False)
    legend: Legend = {}
    with_means = with_means and len(colours) <= 3 and any(span.means for span in spans)
    for label in sorted(trace.classes):
        lows, highs = zip(*(span.quantiles.get(label, (np.nan, np.nan)) for span in spans), strict=True)
        ax.fill_between(ends, line(lows), line(highs), color=colours[label], alpha=0.55, linewidth=0.6)
        if with_means:
            means = [span.means.get(label, np.nan) for span in spans]
            ax.plot(ends, line(means), color=colours[label], linewidth=0.8, linestyle="--")
        legend[colours[label]] = Line2D([], [], color=colours[label], linewidth=6, alpha=0.7), printable(label, 24)
    if any(label not in colours for _, _, label in points):
        legend["other"] = Line2D([], [], color=GREY, marker=".", linestyle=""), "other or no label"
    if with_means:
        legend["mean"] = Line2D([], [], color=GREY, linewidth=0.8, linestyle="--"), "moving mean"
    if above or below:
        legend["off"] = Line2D([], [], color=GREY, marker="^", linestyle=""), "off the scale"
    return legend


def _view(values: Sequence[float]) -> tuple[float, float]:
    """The range of the bulk of the values, so that spikes do not flatten it."""
    if not values:
        return 0, 1
    ordered = np.clip(values, -LARGEST, LARGEST)
    least, low, high, most = np.quantile(ordered, [0, 0.05, 0.95, 1], method="nearest")
    if low == high:
        low, high = least, most
    reach = (high - low) or abs(high) or 1
    return max(least, low - reach) - reach / 10, min(most, high + reach) + reach / 10
