import math

import numpy as np
import paper
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quantab import MeanTracker, QuantilePair, QuantileTracker, dumps, loads

METHODS = ["additive", "dumiqe", "mdumiqe"]
TRACKERS = {
    "mean": MeanTracker,
    "quantile": lambda: QuantileTracker(0.8, shift=50),
    **{method: lambda method=method: QuantilePair(method=method, shift=50) for method in METHODS},
}
every_tracker = pytest.mark.parametrize("make", TRACKERS.values(), ids=TRACKERS)
finite = st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from([0, 1.7976931348623157e308, -1e308, 5e-324])


def reading(tracker):
    return (tracker.low, tracker.high) if isinstance(tracker, QuantilePair) else (tracker.value,)


def normal(n, seed=0):
    return np.random.default_rng(seed).normal(size=n)


def test_the_mean_follows_the_paper():
    tracker, expected = MeanTracker(0.3, initial=2), 2
    for x in normal(300):
        tracker.update(x)
        expected = paper.mean_step(expected, x, 0.3)
        assert tracker.value == expected


@pytest.mark.parametrize("p", [0.1, 0.5, 0.9])
def test_one_quantile_follows_the_paper(p):
    tracker, expected = QuantileTracker(p, 0.02, shift=10, initial=-1), 9
    for x in normal(1000):
        tracker.update(x)
        expected = paper.dumiqe_step(expected, x + 10, p, 0.02)
        assert tracker.value == pytest.approx(expected - 10)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("p", "rate"), [(1 / 3, 0.2), (0.1, 0.01)])
def test_a_pair_follows_the_paper(method, p, rate):
    pair, expected = QuantilePair(p, rate, method=method, shift=20, initial=(-1, 2)), (19, 22)
    least, most = expected
    for x in normal(1000) + np.repeat([0, 4], 500):
        pair.update(x)
        least, most = min(least, x + 20), max(most, x + 20)
        expected = paper.pair_step(*expected, x + 20, p, rate, method)
        assert (pair.low + 20, pair.high + 20) == pytest.approx(np.clip(sorted(expected), least, most))


def test_the_additive_step_is_mdumiqe_with_an_endless_shift():
    pairs = [QuantilePair(method=method, shift=1e10, initial=(-1, 1)) for method in ("additive", "mdumiqe")]
    for pair in pairs:
        pair.update_many(normal(200))
    assert reading(pairs[0]) == pytest.approx(reading(pairs[1]), abs=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_a_slow_pair_finds_the_quantiles_of_skewed_data(method):
    pair = QuantilePair(0.25, 0.002, method=method)
    pair.update_many(np.random.default_rng(0).exponential(size=50_000))
    assert reading(pair) == pytest.approx((-math.log(0.75), -math.log(0.25)), rel=0.15)


@every_tracker
def test_an_empty_tracker_reads_none(make):
    tracker = make()
    tracker.update_many([])
    assert set(reading(tracker)) == set(reading(loads(dumps(tracker)))) == {None}
    tracker.update(3)
    assert set(reading(tracker)) == {3}


@pytest.mark.parametrize("method", METHODS)
@given(
    values=st.lists(st.tuples(finite, st.integers(1, 12)), max_size=25),
    p=st.floats(0, 0.5, exclude_min=True, exclude_max=True),
    rate=st.floats(0, 1, exclude_min=True, exclude_max=True),
    shift=st.sampled_from([0, 30, 1e308]),
)
def test_a_pair_stays_finite_and_in_order(method, values, p, rate, shift):
    pair = QuantilePair(p, rate, method=method, shift=shift)
    for x, repeats in [(9, 1), (1, 3), *values]:
        for _ in range(repeats):
            pair.update(x)
            assert -math.inf < pair.low <= pair.high < math.inf
    assert dumps(loads(dumps(pair))) == dumps(pair)


@every_tracker
@given(values=st.lists(finite, max_size=40), cut=st.integers(0, 40))
def test_single_calls_a_batch_and_a_reloaded_tracker_agree(make, values, cut):
    single, batch = make(), make()
    for x in [1, *values]:
        single.update(x)
    batch.update_many([1, *values[:cut]])
    batch = loads(dumps(batch))
    batch.update_many(np.array(values[cut:]))
    assert dumps(single) == dumps(batch)
    assert all(map(math.isfinite, reading(single)))


@pytest.mark.parametrize(
    "tracker",
    [MeanTracker(initial=0), QuantilePair(), QuantilePair(initial=(0, 0)), QuantileTracker(0.5, shift=10, initial=0)],
    ids=repr,
)
def test_a_tracker_crosses_zero(tracker):
    tracker.update_many([0] * 20 + [-5] * 200)
    assert reading(tracker) == pytest.approx([-5] * len(reading(tracker)), abs=0.2)


@pytest.mark.parametrize("make", [QuantilePair, lambda: QuantileTracker(0.5), lambda: QuantileTracker(0.9)])
@pytest.mark.parametrize("place", range(7))
def test_one_spike_among_the_first_values_is_shrugged_off(make, place):
    tracker = make()
    tracker.update_many(np.insert(normal(7) + 10, place, 1e300))
    assert all(7 < value < 13 for value in reading(tracker))


@pytest.mark.parametrize("burst", [2, 7, 8, 13, 500])
@pytest.mark.parametrize("before", [0, 300])
def test_a_pair_recovers_from_a_burst_of_garbage(burst, before):
    pair = QuantilePair()
    pair.update_many([*normal(before), *1e200 * normal(burst, 1), *normal(60, 2)])
    assert -2.5 < pair.low <= pair.high < 2.5


@pytest.mark.parametrize("level", [0, 5, -1e9])
def test_one_spike_does_not_reopen_a_closed_gap(level):
    pair = QuantilePair()
    pair.update_many([*level + normal(50), *[level] * 500, 1e15, level])
    assert reading(pair) == pytest.approx((level, level), abs=1e-6)


def test_mdumiqe_survives_a_step_past_the_shift():
    pair = QuantilePair(0.2, 0.7, method="mdumiqe", shift=30, initial=(-20, 100))
    pair.update(-25)
    assert pair.low == -25
    pair.update_many([-1e9] * 5000 + list(normal(100)))
    assert -5 < pair.low <= pair.high < 5


@pytest.mark.parametrize(
    "make", [lambda: QuantileTracker(0.5, shift=2), lambda: QuantilePair(method="mdumiqe", shift=2)]
)
def test_a_first_value_below_the_shift_names_the_remedies(make):
    tracker = make()
    for call in (lambda: tracker.update(-2), lambda: tracker.update_many([-3, 1])):
        with pytest.raises(ValueError, match=r"shift.*additive"):
            call()
    assert set(reading(tracker)) == {None}
    tracker.update_many([1, -3, -3, -3, -3, -3])  # later ones are just low
    assert -2 < reading(tracker)[0] < 1


@every_tracker
@pytest.mark.parametrize(
    "bad", [math.nan, math.inf, -math.inf, np.float32("nan"), 10**400, None, "1", 1j, [1, 2]], ids=type
)
def test_a_bad_value_changes_nothing(make, bad):
    tracker = make()
    tracker.update_many([1, 2, 3])
    before = dumps(tracker)
    with pytest.raises((TypeError, ValueError), match="x"):
        tracker.update(bad)
    with pytest.raises((TypeError, ValueError), match="row 1"):
        tracker.update_many([4, bad])
    assert dumps(tracker) == before


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: MeanTracker(0), "rate"),
        (lambda: MeanTracker(1.5), "rate"),
        (lambda: MeanTracker("0.1"), "rate"),
        (lambda: MeanTracker(initial=math.nan), "initial"),
        (lambda: QuantileTracker(1), "p"),
        (lambda: QuantileTracker(0.5, initial=0), "shift"),
        (lambda: QuantilePair(0.5), "p"),
        (lambda: QuantilePair(rate=math.nan), "rate"),
        (lambda: QuantilePair(method="median"), "method"),
        (lambda: QuantilePair(shift=math.inf), "shift"),
        (lambda: QuantilePair(initial=(2, 1)), "initial"),
        (lambda: QuantilePair(initial=3), "initial"),
    ],
)
def test_a_bad_parameter_is_named(make, name):
    with pytest.raises((TypeError, ValueError), match=rf"\b{name}\b"):
        make()
