"""The panels about the run as a whole."""

from typing import Any

import numpy as np
from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter

from quantab.cli.messages import printable
from quantab.cli.output.plot.common import GREY, Legend, add_legend, model_style
from quantab.cli.output.trace import Trace

FIELDS_DRAWN = 12
LOGARITHMIC_BELOW = 0.05  # as a class's share


def draw_calibration(ax: Any, trace: Trace, label: str, share: float) -> None:
    legend: Legend = {}
    edges = np.geomspace(1e-5, 1, 16) if share < LOGARITHMIC_BELOW else np.linspace(0, 1, 11)
    curves = {name: bins.calibration(label, edges) for name, bins in trace.odds.items()}
    low = 0.0
    if share < LOGARITHMIC_BELOW:
        low = max(share / 100, min(share, *(part.min(initial=1) for curve in curves.values() for part in curve)) / 2)
        ax.set(xscale="log", yscale="log")
        for side in (ax.xaxis, ax.yaxis):
            side.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    for place, (name, curve) in enumerate(curves.items()):
        [line] = ax.plot(*np.clip(curve, low, 1), marker="o", markersize=3, clip_on=False, **model_style(place))
        legend[name] = line, printable(name, 24)
    legend[""] = ax.plot([low, 1], [low, 1], color=GREY, linestyle="--", linewidth=1)[0], "calibrated"
    ax.set(title=f"Calibration for '{printable(label, 24)}'", xlim=(low, 1), ylim=(low, 1))
    ax.set(xlabel="probability given", ylabel="share that came true")
    add_legend(ax, legend)


def draw_influences(ax: Any, trace: Trace) -> None:
    names = [name for name, rise in trace.influences.items() if rise][:FIELDS_DRAWN]
    places = range(len(names))
    ax.barh(places, [trace.influences[name] for name in names], color="#0072b2", height=0.7)
    ax.set_yticks(places, [printable(name, 28) for name in names])
    among = f", of {len(trace.influences):,}" if len(trace.influences) > len(names) else ""
    ax.set(title=f"The fields that matter most{among}", xlabel="rise in log loss without it")
    ax.locator_params(axis="x", nbins=5)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlim=(0, None), ylim=(max(len(names), FIELDS_DRAWN * 2 // 3) - 0.5, -0.5))
