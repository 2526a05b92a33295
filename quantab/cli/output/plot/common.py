"""What the panels share."""

from typing import Any

GREY = "#888888"
MODEL_COLOURS = ("#111111", "#1b9e77", "#c2185b", "#7570b3", "#e6ab02", "#0072b2", "#a6761d")

Legend = dict[str, tuple[Any, str]]  # a handle and its text, by what they stand for


def model_style(place: int) -> dict[str, Any]:
    return {"color": MODEL_COLOURS[place % len(MODEL_COLOURS)], "linewidth": 1.2, "zorder": 10 - place / 100}


def add_legend(ax: Any, entries: Legend) -> Any:
    handles, labels = [handle for handle, _ in entries.values()], [label for _, label in entries.values()]
    # The texts are set afterwards, because Matplotlib hides an entry that starts with an underscore.
    legend = ax.legend(handles, ["-"] * len(handles), loc="upper left", bbox_to_anchor=(1, 1))
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)
    return legend
