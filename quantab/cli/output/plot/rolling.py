"""The panels of the models over time."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from quantab.cli.messages import printable
from quantab.cli.output.plot.axis import Axis
from quantab.cli.output.plot.common import GREY, MODEL_COLOURS, Legend, model_style
from quantab.cli.output.tables import figure
from quantab.cli.output.trace import Trace
from quantab.cli.scores import Scores

RATES_STYLE = {"color": GREY, "linestyle": "--", "linewidth": 1, "zorder": 11}
RARE_ROWS_IN_A_WINDOW = 50  # with fewer, average precision is mostly noise


def _window(trace: Trace) -> int:
    """How many spans a rolling score is over."""
    return max(1, len(trace.spans) // 40, min(len(trace.spans) // 4, 100 // trace.spans[0].rows))


def _draw_rolling(
    ax: Any, axis: Axis, trace: Trace, name: str | None, totals: list[int], rows: list[int]
) -> tuple[Any, Any, float]:
    """Draw a model's totals over their rows. Give the line, its heights, and the mean of the whole run."""
    window = _window(trace)
    summed, counted = (np.convolve(counts, np.ones(window), "valid") for counts in (totals, rows))
    heights = summed / np.where(counted > 0, counted, np.nan)
    style = RATES_STYLE if name is None else model_style(list(trace.replays).index(name))
    [line] = ax.plot(axis.at([span.end for span in trace.spans[window - 1 :]]), heights, **style)
    return line, heights, sum(totals) / max(1, sum(rows))


def draw_loss(ax: Any, axis: Axis, trace: Trace) -> Legend:
    legend: Legend = {}
    peaks = {}
    for name in (*trace.replays, None):
        lost, rows = [span.loss[name] for span in trace.spans], [span.answered[name] for span in trace.spans]
        line, heights, overall = _draw_rolling(ax, axis, trace, name, lost, rows)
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


def draw_accuracy(ax: Any, axis: Axis, trace: Trace) -> Legend:
    legend: Legend = {}
    lowest, highest = 1.0, 0.0
    for name in trace.replays:
        right, rows = [span.right[name] for span in trace.spans], [span.scored_by[name] for span in trace.spans]
        line, accuracy, overall = _draw_rolling(ax, axis, trace, name, right, rows)
        legend[name] = line, f"{printable(name, 32)}  {overall:.3f}"
        lowest, highest = np.fmin.reduce(accuracy, initial=lowest), np.fmax.reduce(accuracy, initial=highest)
    baselines = next(iter(trace.replays.values())).report().baselines
    for (name, score), style in zip(baselines.items(), ("--", ":"), strict=True):
        if score is not None:
            line = ax.axhline(score, color=GREY, linestyle=style, linewidth=1)
            legend[name] = line, f"{name.replace('_', ' ')}  {score:.3f}"
            lowest, highest = min(lowest, score), max(highest, score)
    ax.set(title=f"Accuracy over the last {_window(trace) * trace.spans[0].rows:,} rows", ylabel="accuracy")
    margin = min(0.05, max(0.002, abs(highest - lowest) / 4))
    ax.set_ylim(max(-0.01, min(lowest, highest) - margin), min(1.01, max(lowest, highest) + margin))
    return legend


def draw_precision(ax: Any, axis: Axis, trace: Trace, label: str, share: float) -> Legend:
    legend: Legend = {}
    rows, highest = sum(span.rows for span in trace.spans), share
    wanted = max(rows // 25, min(rows // 4, round(RARE_ROWS_IN_A_WINDOW / share)))
    for place, (name, replay) in enumerate(trace.replays.items()):
        window, ends, scores, chances = trace.odds[name].rolling_precision(label, wanted)
        [line] = ax.plot(axis.at(ends), scores, **model_style(place))
        overall = Scores.of(replay).odds.average_precision.get(label)
        legend[name], highest = (line, f"{printable(name, 32)}  {figure(overall)}"), np.fmax.reduce([highest, *scores])
    legend[""] = ax.plot(axis.at(ends), chances, **RATES_STYLE)[0], f"chance  {figure(share)}"
    title = f"Average precision of the rare class '{printable(label, 24)}' over the last {window:,} rows"
    ax.set(title=title, ylabel="average precision", ylim=(0, min(1.01, 1.15 * highest)))
    return legend


def draw_concept(ax: Any, axis: Axis, trace: Trace) -> None:
    used = [span for span in trace.spans if span.concept is not None]
    starts, ends = axis.at([span.end - span.rows for span in used]), axis.at([span.end for span in used])
    ax.hlines([span.concept for span in used], starts, ends, color=MODEL_COLOURS[0], linewidth=5)
    ax.set(title="The concept that the pool answers with", ylabel="concept")
    ax.set_ylim(-0.6, max(1, trace.pool.concepts.size) - 0.4)
    ax.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
