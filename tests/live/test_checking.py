"""The checks that let a service take a list whole or not at all, against the single calls themselves."""

import copy
import random

import pytest

import quantab
from quantab import _core

NUMBERS = [1.0, -1.0, 2, None, "text", [1.0], [1.0, 2.0], {"a": 1.0}, {"b": 1.0}, {"a": 1.0, "b": None}]
FIELDS = [{"a": 1.0}, {"a": "text"}, {"b": 1}, {"b": "text"}, {"b": True}, {"a": [1]}, {}, [1.0], "text"]


def first_refused(call, items):
    for row, item in enumerate(items):
        try:
            call(*item)
        except (TypeError, ValueError):
            return row
    return None


def is_refused(check, live, *arguments):
    before = quantab.dumps(live)
    refused = first_refused(check, [(live, *arguments)]) is not None
    assert quantab.dumps(live) == before
    return refused


@pytest.mark.parametrize("kind", [quantab.Stream, quantab.Fleet])
@pytest.mark.parametrize(("model", "xs"), [(quantab.AntiBayes, NUMBERS), (quantab.EventClassifier, FIELDS)])
def test_events_pass_the_check_if_and_only_if_each_would_be_taken(kind, model, xs):
    draw, verdicts = random.Random(0), set()
    for _ in range(20):
        live = kind(model())
        for first in range(0, 9, 3):
            keys, given = draw.choices("kl", k=3), draw.choices(draw.sample(xs, 2), k=3)
            events = [
                (key, first + i, x)[kind is quantab.Stream :]
                for i, (key, x) in enumerate(zip(keys, given, strict=True))
            ]
            refused = is_refused(_core.check_events, live, keys, given)
            assert refused == (first_refused(live.classify, events) is not None)
            verdicts.add(refused)
    assert verdicts == {True, False}


@pytest.mark.filterwarnings("ignore:events are dropped")
@pytest.mark.parametrize("settings", [{}, {"classes": ["a", "b"]}, {"default_label": "a", "ttl": 50}, {"max_keys": 1}])
def test_labels_that_pass_the_check_are_all_taken(settings):
    draw, verdicts = random.Random(0), set()
    for _ in range(40):
        live = quantab.Fleet(quantab.AntiBayes(method="dumiqe"), capacity=6, **settings)
        for id in range(8):
            live.classify("kl"[id > 4], id, draw.choice([1.0, 2.0, -1.0]), id)
        labels = [(draw.randrange(10), draw.choice("aabbc"), 1.0) for _ in range(3)]
        refused = is_refused(_core.check_labels, live, labels)
        alone = [first_refused(copy.copy(live).label, [label[:2]]) for label in labels]
        assert refused == (0 in alone)
        assert refused or first_refused(live.label, [label[:2] for label in labels]) is None
        verdicts.add(refused)
    assert verdicts == {True, False}
