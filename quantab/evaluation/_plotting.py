"""The plot of a report."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_POINTS = 1000


def plot_accuracy(
    ax: Any, rows: NDArray[np.intp], correct: NDArray[np.bool_], baselines: dict[str, float | None]
) -> Any:
    if not len(rows):
        raise ValueError("no row was scored, so there is nothing to plot")
    if ax is None:
        try:
            from matplotlib import pyplot
        except ImportError as error:
            raise ImportError("plot() needs Matplotlib: pip install matplotlib") from error
        ax = pyplot.subplots(figsize=(9, 3.5), layout="constrained")[1]
    window = max(len(rows) // 50, min(len(rows) // 4, 50), 1)
    total = np.append(0, np.cumsum(correct))
    ends = np.unique(np.linspace(window, len(rows), _POINTS).astype(int))
    ax.plot(rows[ends - 1], (total[ends] - total[ends - window]) / window, label=f"model, {correct.mean():.3f} overall")
    for (name, accuracy), style in zip(baselines.items(), ("--", ":"), strict=True):
        ax.axhline(accuracy, color="gray", linestyle=style, label=f"{name.replace('_', ' ')}, {accuracy:.3f}")
    ax.set(xlabel="row", ylabel=f"accuracy over {window:,} rows", ylim=(0, 1.02))
    ax.legend(loc="best")
    return ax
