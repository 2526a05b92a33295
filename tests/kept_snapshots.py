"""Writes the snapshots that every later release must load and continue. Run it to add the ones that are missing.

A kept file is never rewritten. Beside each is what its object went on to answer, for rows that are kept too.
"""

import json
import uuid
from pathlib import Path

import numpy as np
from catalogue import ALL_CASES, CASES

import quantab
from quantab.evaluation._live_replay import LiveReplay
from quantab.evaluation._replay import Replay
from quantab.evaluation._run import Run
from quantab.snapshot._container import VERSION

FOLDER = Path(__file__).parent / "snapshots"
IDS = ["1", 1.5, b"1", -(10**30), ("blå", (2,)), uuid.UUID(int=7), False]
PAST, DELAY = 150, 20


def advance(obj, X, y, start, stop):
    """Take any object through some rows, and give what it answered."""
    return [repr(answer) for i in range(start, stop) for answer in step(obj, X, y, i)]


def step(obj, X, y, i):
    def id(row):
        return row, IDS[row % len(IDS)]

    if isinstance(obj, Run) and obj._has_served:
        yield from step(obj._serving, X, y, i)
    elif isinstance(obj, Run):
        for replay in obj._replays.values():
            guesses = replay.play([X[i]], [y[i]], times=[i], label_times=[i + i % DELAY], keys=[i % 3])
            yield guesses.names[guesses.codes[0]]
    elif isinstance(obj, LiveReplay):
        guesses = obj.play([X[i]], [y[i]], times=[i], label_times=[i + i % DELAY], ids=[id(i)])
        yield guesses.names[guesses.codes[0]]
    elif isinstance(obj, quantab.Stream | quantab.Fleet) and "default_label" in repr(obj):
        key = [IDS[i % 2]] if isinstance(obj, quantab.Fleet) else []
        time = i * (1000 if i == PAST - 1 else 1)  # so that the snapshot has a time in doubt
        label, probabilities = obj.predict(*key, id(i), X[i], time)
        yield label, [round(p, 6) for p in probabilities.values()]
        reported = i + 2 - i * 7 % DELAY  # early, in time or late
        if reported < len(y) and y[reported] != "a":
            yield obj.label(id(reported), y[reported]).value
        yield obj.stats.pending, obj.stats.correct, obj.stats.defaulted, obj.stats.late, obj.stats.early
    elif isinstance(obj, quantab.Stream | quantab.Fleet):
        key = [IDS[i // 60 + i % 2]] if isinstance(obj, quantab.Fleet) else []
        yield obj.classify(*key, id(i), X[i], i)
        yield obj.label(id(i - DELAY), y[i - DELAY]).value
        yield obj.stats.pending, obj.stats.correct, obj.stats.dropped, round(obj.stats.recent_accuracy or 0, 6)
        if hasattr(obj, "health") and i % 10 == 0:
            health = obj.health
            yield round(health.log_loss or 0, 6), round(health.expected_accuracy or 0, 6), health.label_delay
            yield [
                (name, field.recent, field.long_run, round(field.repeated, 6)) for name, field in health.fields.items()
            ]
    elif hasattr(obj, "classify"):
        yield obj.classify(X[i]), [round(p, 6) for p in obj.probabilities(X[i]).values()]
        obj.update(X[i], y[i])
    else:
        obj.update(X[i])
        yield [round(getattr(obj, name), 9) for name in ("value", "low", "high") if hasattr(obj, name)]


def subjects():
    """Gives (name, a fresh object, X, y) for every kind of thing that a snapshot can hold."""
    for case in ALL_CASES:
        X, y = case.sample(PAST + 70)
        X = np.round(X, 2).tolist()
        yield case.name, case.make(), X, y
        yield f"stream-{case.name}", quantab.Stream(case.make(), capacity=25, self_train=True), X, y
        yield f"fleet-{case.name}", quantab.Fleet(case.make(), capacity=25, ttl=22, max_keys=2), X, y
    X, y = CASES[0].sample(PAST + 70)
    X = np.round(X, 2).tolist()
    yield "mean-tracker", quantab.MeanTracker(), X, y
    yield "quantile-tracker", quantab.QuantileTracker(0.9, shift=30), X, y
    yield "quantile-pair", quantab.QuantilePair(), X, y
    yield "quantile-pair-ranged", quantab.QuantilePair(), np.round(np.exp(X), 2).tolist(), y
    yield "anti-bayes-ranged", quantab.AntiBayes(), X, y
    yield "stream", quantab.Stream(quantab.AntiBayes(), capacity=30, ttl=25), X, y
    yield "stream-monitor", quantab.Stream(quantab.NearestMean(), capacity=30, monitor=True), X, y
    words = np.random.default_rng(0).choice(["flood", "rain", "blå", "sun", "lunch", "day"], (len(y), 3))
    topics = ["crisis" if "flood" in row else "other" for row in words]
    texts = [" ".join(row) for row in words]
    yield "text", quantab.TextClassifier(history=100), texts, topics
    yield "stream-text", quantab.Stream(quantab.TextClassifier(refit_time=30), capacity=25), texts, topics
    rare = quantab.TextClassifier(history=200, refit_count=20)  # it has a bar, and spares the oldest texts
    rare.update_many(["storm flood"] * 4 + ["sun lunch"] * 100, ["crisis"] * 4 + ["other"] * 100)
    yield "text-rare-class", rare, texts, ["other"] * len(texts)
    more_topics = [topic if "sun" not in row else "weather" for topic, row in zip(topics, words, strict=True)]
    many = quantab.TextClassifier(history=200, refit_count=20)  # one class has a bar
    many.update_many(["storm"] * 2 + ["sun lunch"] * 60, ["rare"] * 2 + ["weather"] * 60)
    yield "text-many-classes", many, texts, more_topics
    yield (
        "fleet-text",
        quantab.Fleet(quantab.TextClassifier(refit_time=30), capacity=25, max_keys=3),
        texts,
        more_topics,
    )
    silence = {"capacity": 40, "ttl": 14, "classes": ["a", 1, "1", b"rare"], "default_label": "a", "early_labels": 3}
    events = [{"x": x, "word": row[0], "code": i % 7} for i, (x, row) in enumerate(zip(X, words.tolist(), strict=True))]
    yield "stream-silence", quantab.Stream(quantab.AntiBayes(), **silence), X, y
    yield "fleet-silence-events", quantab.Fleet(quantab.EventClassifier(categories=["code"]), **silence), events, y
    yield "fleet-monitor-events", quantab.Fleet(quantab.EventClassifier(), capacity=25, monitor=True), events, y
    tickets = [{**event, "subject": text} for event, text in zip(events, texts, strict=True)]
    worded = quantab.EventClassifier(texts=["subject"])
    yield "stream-events-texts", quantab.Stream(worded, capacity=25), tickets, topics
    live = quantab.Stream(quantab.NearestMean(), ttl=14, default_label="a")
    yield "live-replay", LiveReplay(live, timing="label_times"), X, y
    replays = {
        "rows": Replay(quantab.AntiBayes(), delay=DELAY),
        "keys": Replay(quantab.NearestMean(), timing="label_times", keyed=True, self_train=True),
    }
    yield "run", Run(replays, {}), X, y
    serving = Run({"rows": Replay(quantab.NearestMean(), delay=DELAY)}, {})
    serving.resize(capacity=30)
    yield "run-in-service", serving, X, y


def main():
    folder = FOLDER / f"v{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    for name, obj, X, y in subjects():
        path = folder / f"{name}.qtab"
        if not path.exists():
            advance(obj, X, y, 0, PAST)
            quantab.save(obj, path)
            first = PAST - DELAY
            future = {"first": first, "X": X[first:], "y": y[first:], "answers": advance(obj, X, y, PAST, len(y))}
            path.with_suffix(".json").write_text(json.dumps(future, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
