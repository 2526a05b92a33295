"""An old pool: members that make way, fade, and borrow classes."""

import numpy as np
import pytest

from quantab import AntiBayes, ConceptPool, NaiveBayes, NearestMean, dumps, evaluate, loads

every_method = pytest.mark.parametrize(
    "method",
    [
        {"assign": assign, "select": select}
        for assign in ("heuristic", "bayesian", "ccp")
        for select in ("active", "weighted")
    ],
    ids=lambda method: "-".join(method.values()),
)


def turned(degrees, n, rng, apart=4):
    """Two classes on opposite sides of the origin, in a direction that may change from row to row."""
    y, angle = rng.integers(2, size=n), np.radians(np.broadcast_to(degrees, n))
    return rng.normal(size=(n, 2)) + apart * (y - 0.5)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)]), y


@every_method
@pytest.mark.parametrize("max_size", [1, 3])
def test_a_full_pool_takes_up_one_new_concept_after_another(method, max_size):
    rng, pool = np.random.default_rng(0), ConceptPool(max_size=max_size, **method)
    pool.update_many(*turned(0, 20_025, rng))
    for degrees in 180, 0, 120, 300, 60, 240:
        assert evaluate(pool, *turned(degrees, 2000, rng)).accuracy > 0.75
        pool = loads(dumps(pool))
    assert sum(pool.concepts.batches) == 32_025 // 50


def test_a_twin_makes_way_and_the_only_member_of_a_concept_stays():
    rng, pool = np.random.default_rng(0), ConceptPool(max_size=4)
    for degrees, n in (180, 200), (0, 50_000):
        pool.update_many(*turned(degrees, n, rng))
    assert pool.concepts.size == 4
    for degrees in 90, 270:
        assert evaluate(pool, *turned(degrees, 500, rng)).accuracy > 0.85
    for degrees in 180, 0, 90, 270:
        assert evaluate(pool, *turned(degrees, 50, rng)).accuracy > 0.8  # before any batch has closed


def test_an_old_pool_follows_a_drift_too_slow_to_notice():
    """The classes overlap, so the pool is full, and no new member can do the following. At best, 0.933 are right."""
    rng, pool = np.random.default_rng(0), ConceptPool(max_size=2)
    pool.update_many(*turned(0, 200_000, rng, apart=3))
    assert evaluate(pool, *turned(np.linspace(0, 90, 100_000), 100_000, rng, apart=3)).accuracy > 0.9


def test_fading_does_not_hand_a_rare_class_the_hours_that_the_common_one_forgot():
    rng, rows = np.random.default_rng(0), np.arange(60_000)
    y = (rng.random(len(rows)) < 0.002) * 1
    X = np.column_stack([rows // 1000 % 24, rng.normal(y)])
    guesses = np.array(evaluate(ConceptPool(), X, y, delay=6000).predictions)
    assert np.mean(guesses[36_000:] == y[36_000:]) > 0.99


@pytest.mark.parametrize("base", [None, NaiveBayes("bernoulli")], ids=repr)
def test_faded_counts_of_bits_still_make_a_sound_snapshot(base):
    rng, pool = np.random.default_rng(0), ConceptPool(base, max_size=1)
    y = rng.integers(2, size=20_000)
    X = (rng.random((len(y), 5)) < np.where(y, 0.9, 0.1)[:, None]) * 1.0
    X[::7, 2] = np.nan
    assert evaluate(pool, X, y).accuracy > 0.97
    assert dumps(loads(dumps(pool))) == dumps(pool)


@every_method
@pytest.mark.parametrize("base", [None, AntiBayes(), NearestMean()], ids=repr)
def test_a_member_born_in_a_run_of_one_class_knows_the_other(method, base):
    rng, pool = np.random.default_rng(0), ConceptPool(base, **method)
    pool.update_many(*turned(0, 200, rng))
    X, y = turned(0, 20_000, rng)
    pool.update_many(X[y == 0], y[y == 0])
    assert np.mean(pool.classify_many(X[y == 1])) > 0.8


def test_a_class_is_not_borrowed_into_the_place_that_another_has_taken():
    rng, pool = np.random.default_rng(0), ConceptPool(AntiBayes())
    pool.update_many(*turned(0, 3000, rng))
    X, y = turned(180, 4000, rng)
    assert evaluate(pool, X[y == 0], y[y == 0]).accuracy > 0.9
