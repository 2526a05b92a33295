"""A quantile that a user reads lies within the values seen."""

import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quantab import AntiBayes, QuantilePair, QuantileTracker, dumps, load, loads
from quantab.snapshot._kinds import rebuild

KEPT = Path(__file__).parents[1] / "snapshots" / "v1"
MAKERS = {
    **{
        method: lambda method=method: QuantilePair(method=method, shift=50)
        for method in ("additive", "dumiqe", "mdumiqe")
    },
    "narrow": lambda: QuantilePair(0.05, 0.9),
    "low": lambda: QuantileTracker(0.1, shift=50),
    "high": lambda: QuantileTracker(0.99, 0.5, shift=50),
    "model": AntiBayes,
}
every_reader = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


def readings(subject, values, label="a"):
    for x in values:
        if isinstance(subject, AntiBayes):
            subject.update(x, label)
            yield subject.quantiles(label)
        else:
            subject.update(x)
            yield (subject.low, subject.high) if isinstance(subject, QuantilePair) else (subject.value,)


def assert_within(subject, values):
    table = np.array(list(readings(subject, values)))
    assert np.all(table.min(axis=1) >= np.minimum.accumulate(values))
    assert np.all(table.max(axis=1) <= np.maximum.accumulate(values))


@every_reader
def test_skewed_bounded_and_tied_values(make):
    rng = np.random.default_rng(0)
    for values in rng.lognormal(0, 2, 2000), rng.beta(0.2, 0.2, 500), rng.poisson(0.3, 500), 1e12 + rng.random(500):
        assert_within(make(), values)


@every_reader
@given(
    runs=st.lists(st.tuples(st.floats(-1e300, 1e300) | st.sampled_from([0, 1, -60]), st.integers(1, 45)), max_size=8)
)
def test_any_values(make, runs):
    assert_within(make(), [1.0, *[x for x, repeats in runs for _ in range(repeats)]])


def test_the_initial_estimates_count_as_seen():
    pair = QuantilePair(rate=0.9, initial=(1, 2))
    pair.update(0.9)
    assert pair.low == 0.9


@pytest.mark.parametrize("name", ["quantile-pair", "quantile-tracker", "anti-bayes"])
def test_a_pair_of_the_first_layout_opens_unchanged_and_then_learns_its_range(name):
    subject = load(KEPT / f"{name}.qtab")
    assert dumps(subject) == (KEPT / f"{name}.qtab").read_bytes()
    values = np.random.default_rng(0).lognormal(0, 2, 3000)
    list(readings(subject, values[:100]))
    subject = loads(dumps(subject))
    assert np.min(list(readings(subject, values[100:]))[155:]) > -3  # the snapshot's last value may be below 0
    assert dumps(loads(dumps(subject))) == dumps(subject)


@pytest.mark.parametrize("method", ["additive", "mdumiqe"])
def test_the_evidence_of_the_first_layout_is_carried_over(method):
    record = QuantilePair(method=method)._export()
    record.state["pair"] = struct.pack("<5d2hi", 1, 1.001, 0, 6.5, 1, 5, 0, 0)
    pair = rebuild(record)
    pair.update_many([100] * 6)  # two of them complete the evidence, and it starts afresh
    assert (pair.low, pair.high) == (100, 100)
