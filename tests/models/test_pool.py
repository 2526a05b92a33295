import itertools
import struct

import numpy as np
import pytest
from plain_pool import pasc

from quantab import AntiBayes, ConceptPool, NaiveBayes, NearestMean, Stream, dumps, evaluate, synthetic
from quantab.snapshot._kinds import rebuild

every_assignment = pytest.mark.parametrize("assign", ["heuristic", "bayesian", "ccp"])
every_selection = pytest.mark.parametrize("select", ["active", "weighted"])


def words(n=1600, seed=0):
    """Three classes of binary rows, in three concepts whose changes fall inside batches."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n)
    y[:3] = range(3)
    chances = rng.uniform(0.05, 0.6, (3, 3, 40))[np.arange(n) // 190 % 3, y]
    return (rng.random(chances.shape) < chances) * 1.0, y


@every_assignment
@every_selection
@pytest.mark.parametrize(("subsample", "max_size", "threshold"), [(None, 4, None), (7, 10, None), (20, 20, 0.6)])
def test_it_does_what_the_slides_say(assign, select, subsample, max_size, threshold):
    X, y = words()
    settings = {"assign": assign, "select": select, "batch_size": 40, "max_size": max_size, "subsample": subsample}
    settings |= {"threshold": 2.7 if assign == "ccp" else threshold, "seed": 11}
    guesses, concepts = pasc(X, y, **settings)
    pool = ConceptPool(NaiveBayes("bernoulli"), **settings)
    assert evaluate(pool, X, y).predictions[40:] == guesses
    visits = [concept for concept, _ in itertools.groupby(concepts)]
    assert pool.concepts.size == max(concepts) + 1 > 2
    assert pool.concepts.batches == tuple(np.bincount(concepts))
    assert pool.concepts.returns == tuple(np.bincount(visits) - 1)


@every_assignment
def test_the_default_base_is_the_kind_that_the_data_calls_for(assign):
    for kind, (X, y) in ("bernoulli", words()), ("gaussian", synthetic.recurring_hyperplane(600, stay=200)):
        expected = evaluate(ConceptPool(NaiveBayes(kind), assign=assign), X, y).predictions
        assert evaluate(ConceptPool(assign=assign), X, y).predictions == expected


def test_a_default_member_that_meets_a_number_becomes_what_a_gaussian_would_be():
    X, y = words(200)
    X[150, 3], X[::7, 5] = 2.5, np.nan
    pool, gaussian = ConceptPool(max_size=1), NaiveBayes()
    for model in (pool, gaussian):
        model.update_many(X, y)
    for x in X[::10]:
        assert pool.probabilities(x) == pytest.approx(gaussian.probabilities(x))


@pytest.mark.parametrize("base", [None, AntiBayes(), NearestMean()], ids=repr)
@pytest.mark.parametrize(("assign", "threshold"), [("heuristic", 0.8), ("ccp", None)])
def test_it_finds_the_concepts_and_counts_their_returns(base, assign, threshold):
    x, y = synthetic.recurring_scalar(3500, classes=3)
    pool = ConceptPool(base, assign=assign, threshold=threshold)
    assert pool.concepts == (0, None, (), (), ())
    assert evaluate(pool, x, y).accuracy > 0.9
    assert pool.concepts[:4] == (3, 0, (2, 1, 1), (30, 20, 20))


def test_weights_fall_by_beta_with_each_error():
    pool = ConceptPool(batch_size=4, beta=0.5)
    pool.update_many([10, 50, 12, 52] * 2, list("ababbaba"))
    assert pool.concepts.weights == pytest.approx((1 / 3, 2 / 3))  # beta^2 and beta^1
    pool.update_many([10, 50], list("ab"))
    assert (pool.concepts.current, pool.concepts.weights) == (0, pytest.approx((2 / 3, 1 / 3)))


@every_assignment
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_any_unit_gives_the_same_guesses(assign, unit):
    x, y = synthetic.recurring_scalar(3000)
    expected = evaluate(ConceptPool(assign=assign), x, y).predictions
    assert evaluate(ConceptPool(assign=assign), x * unit, y).predictions == expected


@every_assignment
def test_labels_count_in_the_order_of_their_arrival(assign):
    X, y = words(330)
    order = np.argsort(np.arange(330) + np.random.default_rng(0).integers(80, size=330)).tolist()
    stream, direct = Stream(ConceptPool(assign=assign, subsample=7)), ConceptPool(assign=assign, subsample=7)
    for i, x in enumerate(X):
        stream.classify(i, x)
    for i in order:
        stream.label(i, y[i])
    direct.update_many(X[order], y[order])
    assert dumps(stream.model) == dumps(direct)


@every_assignment
@every_selection
def test_a_batch_of_one_and_many_classes_will_do(assign, select):
    pool = ConceptPool(NearestMean(), assign=assign, select=select, batch_size=1, max_size=1)
    pool.update_many(np.arange(300.0), range(300))
    assert pool.classify_many(np.arange(300.0)) == list(range(300))


def test_a_row_is_refused_only_if_no_member_could_learn_it():
    base = AntiBayes(method="dumiqe")
    pool = ConceptPool(base, batch_size=2, select="active")
    pool.update_many([[1, 1], [5, 5]], ["a", "b"])
    before = dumps(pool)
    with pytest.raises(ValueError, match=r"first x\[1\] of a class plus shift must be positive, got -3"):
        pool.update([1, -3], "c")
    assert dumps(pool) == before
    pool.update_many([[-1, -1], [-2, -2]], ["b", "b"])  # these go to a new member, which can learn neither
    assert (pool.concepts.current, pool.classify([5, 5])) == (1, "b")


def test_the_base_is_a_pattern_that_later_training_does_not_reach():
    base = NearestMean()
    pool = ConceptPool(base)
    base.update(1, "a")
    assert dumps(pool) == dumps(ConceptPool(NearestMean()))
    with pytest.raises(ValueError, match=r"base must be untrained.*NearestMean\(rate=0.05\)"):
        ConceptPool(base)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"base": NaiveBayes}, TypeError, r"call it: NaiveBayes\(\)"),
        ({"base": ConceptPool()}, TypeError, "base must be a NaiveBayes"),
        ({"assign": "best"}, ValueError, "assign must be one of"),
        ({"select": None}, ValueError, "select must be one of"),
        ({"batch_size": 0}, ValueError, "batch_size must be from 1 to 10,000"),
        ({"batch_size": 50.0}, TypeError, "batch_size"),
        ({"max_size": 101}, ValueError, "max_size must be from 1 to 100"),
        ({"beta": 1}, ValueError, "beta"),
        ({"threshold": 4}, ValueError, "threshold for assign='heuristic'"),
        ({"threshold": -4, "assign": "bayesian"}, ValueError, "threshold for assign='bayesian'"),
        ({"threshold": -1, "assign": "ccp"}, ValueError, "threshold.*negative"),
        ({"threshold": np.nan, "assign": "ccp"}, ValueError, "threshold must be finite"),
        ({"subsample": 51}, ValueError, "subsample must be from 1 to 50"),
        ({"seed": -1}, ValueError, "seed"),
    ],
)
def test_a_bad_parameter_is_named(settings, error, message):
    with pytest.raises(error, match=message):
        ConceptPool(**settings)


def test_a_pool_too_large_for_its_rows_is_refused_at_the_first():
    pool = ConceptPool(batch_size=10_000)
    with pytest.raises(ValueError, match="1 GiB"):
        pool.update(np.zeros(100_000), "a")
    pool.update(1, "a")
    assert pool.classes == ("a",)


@pytest.mark.parametrize("value", [-1, 99])
@pytest.mark.parametrize(
    "offset",
    {"size": 8, "active": 12, "rows": 16, "sampled": 20, "past errors": 48, "errors": 52, "a row's class": 96}.values(),
)
def test_a_snapshot_with_an_index_out_of_range_is_refused(offset, value):
    pool = ConceptPool(NearestMean(), batch_size=4, max_size=2)
    pool.update_many([1, 5] * 3, ["a", "b"] * 3)
    record = pool._export()
    assert dumps(rebuild(record)) == dumps(pool)
    struct.pack_into("<i", record.state["state"], 8 + offset, value)  # the head follows the number of classes
    with pytest.raises(ValueError, match="values in a state"):
        rebuild(record)
