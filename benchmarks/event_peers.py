"""Other libraries on a stream of events. Each knows a label from its time on, and gives every row's probabilities."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import vowpalwabbit
from numpy.typing import NDArray
from public_events import Events
from river import linear_model, optim, preprocessing

Table = NDArray[np.float64]
Row = dict[str, Any]

REFITS = 40


def rows_of(stream: Events) -> list[Row]:
    """As a service would have them: floats, categories as text, and nothing for what is missing."""
    frame = stream.X.astype({name: "string" if name in stream.categories else float for name in stream.X})
    frame[stream.categories] = frame[stream.categories].map(lambda text: re.sub(r"[\s:|]", "_", text), "ignore")
    return [{name: value for name, value in row.items() if pd.notna(value)} for row in frame.to_dict("records")]


def in_order_of_time(stream: Events) -> Iterator[tuple[bool, int]]:
    """Whether a label or an event comes next, and its row."""
    rows = np.arange(len(stream.y))
    before = np.maximum(np.searchsorted(stream.times, stream.label_times), rows + 1)
    waiting = iter(np.lexsort((stream.label_times, before)).tolist())
    label = next(waiting)
    for row in rows.tolist():
        while before[label] <= row:
            yield True, label
            label = next(waiting)
        yield False, row


def online(stream: Events, predict: Callable[[int], Any], learn: Callable[[int, int], object]) -> Table:
    table = np.empty((len(stream.y), stream.y.max() + 1))
    for is_label, row in in_order_of_time(stream):
        if is_label:
            learn(row, int(stream.y[row]))
        else:
            table[row] = predict(row)
    return table


def new_wabbit(classes: int) -> Any:
    kind = "--link logistic" if classes == 2 else f"--oaa {classes} --probabilities"
    return vowpalwabbit.Workspace(f"--loss_function logistic -b 22 --quiet {kind}")


def wabbit_line(x: Row) -> str:
    return "| " + " ".join([f"{k}={v}" if type(v) is str else f"{k}:{v}" for k, v in x.items()])


def vowpal_wabbit(stream: Events) -> Table:
    classes, lines = stream.y.max() + 1, [wabbit_line(x) for x in rows_of(stream)]
    model = new_wabbit(classes)
    if classes > 2:
        return online(stream, lambda i: model.predict(lines[i]), lambda i, y: model.learn(f"{y + 1} {lines[i]}"))
    return online(
        stream, lambda i: (1 - (p := model.predict(lines[i])), p), lambda i, y: model.learn(f"{2 * y - 1} {lines[i]}")
    )


def river(stream: Events) -> Table:
    """Logistic or softmax regression with AdaGrad, on scaled numbers and one-hot categories."""
    classes, rows, scaler, seen = stream.y.max() + 1, rows_of(stream), preprocessing.StandardScaler(), {}
    kind: Any = linear_model.LogisticRegression if classes == 2 else linear_model.SoftmaxRegression
    model = kind(optim.AdaGrad(0.1))

    def predict(i: int) -> list[float]:
        numbers = {name: value for name, value in rows[i].items() if type(value) is not str}
        scaler.learn_one(numbers)
        words = {f"{name}={value}": 1.0 for name, value in rows[i].items() if type(value) is str}
        seen[i] = scaler.transform_one(numbers) | words | {"": 1.0}
        given = model.predict_proba_one(seen[i])
        return [given.get(k, 0) if given else 1 / classes for k in range(classes)]

    return online(stream, predict, lambda i, y: model.learn_one(seen.pop(i), y))


def lightgbm_refitted(stream: Events) -> Table:
    """On every label known by then. The newest fifth of those chooses the number of trees."""
    X, classes = stream.X.astype(dict.fromkeys(stream.categories, "category")), stream.y.max() + 1
    settings = {"learning_rate": 0.05, "lambda_l2": 5, "verbose": -1, "seed": 0, "num_threads": 1}
    settings |= {"objective": "binary"} if classes == 2 else {"objective": "multiclass", "num_class": classes}
    table = np.full((len(X), classes), np.nan)
    for rows in np.array_split(np.arange(len(X)), REFITS):
        known = np.flatnonzero(stream.label_times[: rows[0]] <= stream.times[rows[0]])
        if len(known) < 50:
            continue
        whole, older, newest = (
            lightgbm.Dataset(X.iloc[part], stream.y[part]) for part in (known, *np.split(known, [len(known) * 4 // 5]))
        )
        stopping = [lightgbm.early_stopping(20, verbose=False)]
        trees = lightgbm.train(settings, older, 400, [newest], callbacks=stopping).best_iteration
        given = lightgbm.train(settings, whole, trees).predict(X.iloc[rows])
        table[rows] = np.column_stack([1 - given, given]) if classes == 2 else given
    return table


PEERS = {"vowpal_wabbit": vowpal_wabbit, "river": river, "lightgbm": lightgbm_refitted}
