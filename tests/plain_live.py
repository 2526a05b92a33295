"""The rules of Stream and Fleet for labels as they really come, with lists and dicts and no thought for speed."""

import math
from collections import Counter
from dataclasses import dataclass

from quantab import NearestMean, Outcome

COUNTERS = {"duplicate": "duplicates", "conflict": "conflicts", "unknown": "unknown", "late": "late"}
GONE = object()  # a class that has been dropped


@dataclass
class Event:
    number: int
    id: object
    key: object
    x: float
    stamp: float
    guess: object
    probabilities: dict
    label: object = None
    score: str | None = None


class PlainLive:
    def __init__(self, capacity, ttl, default_label, early_labels, max_keys=None):
        self.capacity, self.ttl, self.default = capacity, ttl, default_label
        self.early_limit, self.max_keys = early_labels, max_keys or math.inf
        self.models, self.events, self.early, self.counts, self.clock = {}, [], {}, Counter(), 0

    def find(self, id):
        return next((event for event in self.events if event.id == id), None)

    def forget(self, condition):
        self.counts["dropped"] += sum(event.score is None for event in self.events if condition(event))
        self.events = [event for event in self.events if not condition(event)]

    def learn(self, event):
        self.models[event.key].update(event.x, event.label)
        self.counts[event.score] -= 1
        event.score = "correct" if event.guess == event.label else "wrong"
        self.counts[event.score] += 1

    def advance(self, time):
        self.clock = max(self.clock, time)
        for id in [id for id, (_, stamp) in self.early.items() if self.clock - stamp > self.ttl]:
            self.give_up(id)
        if self.default is None:
            self.forget(lambda event: self.clock - event.stamp > self.ttl)
        for event in self.events:
            if event.score is None and self.clock - event.stamp > self.ttl:
                self.counts["defaulted"] += event.label is None
                event.label = self.default if event.label is None else event.label
                self.learn(event)

    def give_up(self, id):
        del self.early[id]
        self.counts["unknown"] += 1

    def is_settled(self, event):
        return self.default is not None and event.score is not None

    def predict(self, key, id, x, time):
        event = self.find(id)
        if event and not self.is_settled(event) and max(time, self.clock) - event.stamp <= self.ttl:
            return event
        self.advance(time)
        if event:
            event.id = None
        if key not in self.models and len(self.models) == self.max_keys:
            oldest = next(iter(self.models))
            del self.models[oldest]
            self.forget(lambda event: event.key == oldest)
        model = self.models[key] = self.models.pop(key, None) or NearestMean(0.5)
        self.counts["events"] += 1
        event = Event(self.counts["events"], id, key, x, self.clock, model.classify(x), model.probabilities(x))
        self.events.append(event)
        self.resize(self.capacity, self.ttl)
        if id in self.early:
            self.label(id, self.early.pop(id)[0])
        return event

    def label(self, id, label, time=0, correcting=False):
        self.advance(time)
        outcome = self.take(self.find(id), id, label, correcting)
        if outcome in COUNTERS:
            self.counts[COUNTERS[outcome]] += 1
        return outcome

    def take(self, event, id, label, correcting):
        if event and self.is_settled(event):
            return Outcome.DUPLICATE if label == event.label else Outcome.LATE
        if event and self.default is not None:
            self.models[event.key] = self.models.pop(event.key)
        earlier = event.label if event else self.early.get(id, [None])[0]
        if earlier is not None and (earlier == label or not correcting):
            return Outcome.DUPLICATE if earlier == label else Outcome.CONFLICT
        if event:
            event.label = label
            if self.default is None:
                self.models[event.key] = self.models.pop(event.key)
                self.learn(event)
            return Outcome.CORRECT if label == event.guess else Outcome.WRONG
        if not self.early_limit:
            return Outcome.UNKNOWN
        self.early.pop(id, None)
        self.early[id] = label, self.clock
        if len(self.early) > self.early_limit:
            self.give_up(next(iter(self.early)))
        return Outcome.EARLY

    def resize(self, capacity, ttl):
        self.capacity, self.ttl = capacity, ttl
        self.advance(0)
        self.forget(lambda event: self.counts["events"] - event.number >= capacity)

    def drop_class(self, label):
        for id in [id for id, (held, _) in self.early.items() if held == label]:
            self.give_up(id)
        for model in self.models.values():
            if label in model.classes:
                model.drop_class(label)
        for event in self.events:
            event.guess, event.probabilities = None if event.guess == label else event.guess, None
            if event.label == label:
                event.label = GONE if event.score else None

    def check(self, stats):
        assert stats.events == stats.pending + stats.correct + stats.wrong + stats.dropped
        assert (stats.pending, stats.early) == (sum(event.score is None for event in self.events), len(self.early))
        expected = {name: count for name, count in self.counts.items() if name}
        assert {name: getattr(stats, name) for name in expected} == expected
