"""The picture that --plot draws of a trace."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from quantab.cli.messages import UsageError, printable, warn
from quantab.cli.trace import Point, Span, Trace
from quantab.snapshot import _atomic

FORMATS = ("png", "svg", "pdf", "jpg", "jpeg", "webp")
CLASS_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c564b", "#7b3294")
MODEL_COLOURS = ("#111111", "#1b9e77", "#c2185b", "#7570b3", "#e6ab02", "#0072b2", "#a6761d")
GREY = "#888888"
LARGEST = 1e150  # Matplotlib squares the ends of an axis
CLOSE_UP_SPANS = 60
MOST_OFF_SCALE = 25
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

Legend = dict[str, tuple[Any, str]]  # a handle and its text, by what they stand for


def check_path(path: str) -> str:
    """Give the picture's format, before the run rather than after it."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise UsageError(f"--plot {path}: the name must end in .png, .svg, .pdf, .jpg or .webp")
    return kind


def draw(trace: Trace, path: str, *, headline: str | None = None) -> None:
    """With a `headline` the picture is a small one, without the close-up that a long run gets."""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        with _atomic.replacing(path) as file:
            _figure(trace, headline).savefig(file, format=check_path(path))
    if any("Glyph" in str(complaint.message) for complaint in complaints):
        warn("the plot's font lacks some letters; set font.family in Matplotlib's settings to one that has them")


def _figure(trace: Trace, headline: str | None) -> Figure:
    values = {value for span in trace.spans for _, value, _ in span.points}
    with_values = bool(trace.features) and not (len(trace.features) > 1 and values <= {0, 1})  # one word of a bag
    close_up = with_values and headline is None and len(trace.spans) > 5 * CLOSE_UP_SPANS
    names = (
        ["values"] * with_values + ["accuracy"] + ["loss"] * (headline is None) + ["concept"] * (trace.pool is not None)
    )
    heights = [2.4 if headline else 1.8 if name == "concept" else 3.2 for name in names]
    figure = Figure((9 if headline else 12, sum(heights)), dpi=110, layout="constrained")
    grid: Any = [[name, "close-up" if name == "values" else "."][: 1 + close_up] for name in names]
    axes = figure.subplot_mosaic(grid, width_ratios=[3, 1][: 1 + close_up], height_ratios=heights)

    _legend(axes["accuracy"], _draw_accuracy(axes["accuracy"], trace)).set_in_layout(not close_up)
    if "loss" in axes:
        _legend(axes["loss"], _draw_loss(axes["loss"], trace)).set_in_layout(not close_up)
    if with_values:
        legend = _draw_values(axes["values"], trace, trace.spans, with_means=not close_up)
        axes["values"].set(title=headline or _values_title(trace), ylabel=printable(trace.features[0], 40))
        if close_up:
            legend |= _draw_values(axes["close-up"], trace, trace.spans[-CLOSE_UP_SPANS:], with_means=True)
            axes["close-up"].set_title("The last rows, close up")
        _legend(axes["close-up" if close_up else "values"], legend)
    if trace.pool is not None:
        _draw_concept(axes["concept"], trace)
    for name, ax in axes.items():
        first = trace.spans[-CLOSE_UP_SPANS if name == "close-up" else 0]
        ax.set_xlim(first.end - first.rows, trace.spans[-1].end + 0.5)
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        ax.xaxis.set_major_locator(MaxNLocator(3 if name == "close-up" else 8, integer=True, steps=[1, 2, 5, 10]))
    axes[names[-1]].set_xlabel("row")
    return figure


def _values_title(trace: Trace) -> str:
    which = f", for the first of {len(trace.features):,} features" if len(trace.features) > 1 else ""
    return f"Values, and a band between each class's tracked quantiles{which}{', over all keys' * trace.keyed}"


def _draw_values(ax: Any, trace: Trace, spans: list[Span], *, with_means: bool) -> Legend:
    ends = [span.end for span in spans]
    colours: dict[str | None, str] = dict(zip(sorted(trace.classes), CLASS_COLOURS, strict=False))
    points = [point for span in spans for point in span.points]
    low, high = _view([value for _, value, _ in points])
    ax.set_ylim(low, high)

    def scatter(chosen: Sequence[Point], **style: Any) -> None:
        if chosen:
            rows, values, labels = zip(*chosen, strict=True)
            shades = [colours.get(label, GREY) for label in labels]
            ax.scatter(rows, np.clip(values, low, high), c=shades, linewidths=0, **style)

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


def _window(trace: Trace) -> int:
    """How many spans a rolling score is over."""
    return max(1, len(trace.spans) // 40, min(len(trace.spans) // 4, 100 // trace.spans[0].rows))


def _draw_rolling(
    ax: Any, trace: Trace, name: str | None, totals: list[int], rows: list[int]
) -> tuple[Any, Any, float]:
    """Draw a model's totals over their rows. Give the line, its heights, and the mean of the whole run."""
    window = _window(trace)
    summed, counted = (np.convolve(counts, np.ones(window), "valid") for counts in (totals, rows))
    heights = summed / np.where(counted > 0, counted, np.nan)
    style: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 1, "zorder": 11}
    if name is not None:
        place = list(trace.replays).index(name)
        style = {"color": MODEL_COLOURS[place % len(MODEL_COLOURS)], "linewidth": 1.2, "zorder": 10 - place / 100}
    [line] = ax.plot([span.end for span in trace.spans[window - 1 :]], heights, **style)
    return line, heights, sum(totals) / max(1, sum(rows))


def _draw_loss(ax: Any, trace: Trace) -> Legend:
    legend: Legend = {}
    peaks = {}
    for name in (*trace.replays, None):
        lost, rows = [span.loss[name] for span in trace.spans], [span.answered[name] for span in trace.spans]
        line, heights, overall = _draw_rolling(ax, trace, name, lost, rows)
        legend[name or ""] = line, f"{printable(name or 'class rates', 32)}  {overall:.4f}"
        peaks[name] = np.quantile(np.nan_to_num(heights), 0.9)
    ax.set(
        title=f"Log loss over the last {_window(trace) * trace.spans[0].rows:,} rows; lower is better",
        ylabel="log loss",
    )
    # A model that is sure and wrong would flatten the others.
    rates = peaks.pop(None)
    ax.set_ylim(0, 1.5 * max(rates, min(peaks.values())) or 1)
    return legend


def _draw_accuracy(ax: Any, trace: Trace) -> Legend:
    legend: Legend = {}
    lowest, highest = 1.0, 0.0
    for name in trace.replays:
        right, rows = [span.right[name] for span in trace.spans], [span.scored_by[name] for span in trace.spans]
        line, accuracy, overall = _draw_rolling(ax, trace, name, right, rows)
        legend[name] = line, f"{printable(name, 32)}  {overall:.3f}"
        lowest, highest = np.fmin.reduce(accuracy, initial=lowest), np.fmax.reduce(accuracy, initial=highest)
    baselines = next(iter(trace.replays.values())).report().baselines
    for (name, score), style in zip(baselines.items(), ("--", ":"), strict=True):
        if score is not None:
            line = ax.axhline(score, color=GREY, linestyle=style, linewidth=1)
            legend[name] = line, f"{name.replace('_', ' ')}  {score:.3f}"
            lowest, highest = min(lowest, score), max(highest, score)
    ax.set(title=f"Accuracy over the last {_window(trace) * trace.spans[0].rows:,} rows", ylabel="accuracy")
    ax.set_ylim(max(-0.01, min(lowest, highest) - 0.05), min(1.01, max(lowest, highest) + 0.05))
    return legend


def _draw_concept(ax: Any, trace: Trace) -> None:
    used = [span for span in trace.spans if span.concept is not None]
    starts, ends = [span.end - span.rows for span in used], [span.end for span in used]
    ax.hlines([span.concept for span in used], starts, ends, color=MODEL_COLOURS[0], linewidth=5)
    ax.set(title="The concept that the pool answers with", ylabel="concept")
    ax.set_ylim(-0.6, max(1, trace.pool.concepts.size) - 0.4)
    ax.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _legend(ax: Any, entries: Legend) -> Any:
    handles, labels = [handle for handle, _ in entries.values()], [label for _, label in entries.values()]
    # The texts are set afterwards, because Matplotlib hides an entry that starts with an underscore.
    legend = ax.legend(handles, ["-"] * len(handles), loc="upper left", bbox_to_anchor=(1, 1))
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)
    return legend
