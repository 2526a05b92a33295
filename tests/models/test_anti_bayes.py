"""The paper's two rules: AntiBayes and NearestMean."""

import math

import numpy as np
import paper
import pytest

from quantab import AntiBayes, NearestMean, QuantilePair, Stream, dumps, evaluate, synthetic


def two_classes(n=4000, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    return rng.normal(size=n) + 3 * y + np.linspace(0, 10, n), y


@pytest.mark.parametrize("method", ["additive", "dumiqe", "mdumiqe"])
@pytest.mark.parametrize("classes", [2, 10])
def test_anti_bayes_follows_the_paper(method, classes):
    model, pairs = AntiBayes(method=method, shift=30), {}
    for x, label in zip(*synthetic.jump(1500, classes=classes), strict=True):
        quantiles = {name: (pair.low, pair.high) for name, pair in pairs.items()}
        # The rule takes the estimates as they are, where a reading is held within the values seen.
        estimates = {
            name: sorted(np.frombuffer(pair._export().state["pair"], "<f8", 2)) for name, pair in pairs.items()
        }
        assert {name: model.quantiles(name) for name in model.classes} == quantiles
        assert model.classify(x) == (paper.anti_bayes(estimates, x) if pairs else None)
        model.update(x, label)
        pairs.setdefault(label, QuantilePair(method=method, shift=30)).update(x)


def test_the_boundary_itself_goes_right():
    for labels in (["left", "right"], ["right", "left"]):
        model = AntiBayes()
        model.update_many([{"left": 0, "right": 5}[label] for label in labels], labels)
        assert model.classify_many([math.nextafter(2.5, 0), 2.5]) == ["left", "right"]


def test_anti_bayes_on_vectors_sums_pooled_distances():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=900)
    X = (rng.normal(size=(900, 4)) + y[:, None] * [1, -1, 0.5, 0]) * [1, 100, 1e-3, 5]
    X[:, 1:][rng.random((900, 3)) < 0.2] = math.nan
    model = AntiBayes()
    model.update_many(X[:300], y[:300])
    for x, label in zip(X[300:], y[300:], strict=True):
        quantiles = {name: list(zip(*model.quantiles(name), strict=True)) for name in model.classes}
        assert model.classify(x) == paper.anti_bayes_on_vectors(quantiles, x)
        model.update(x, label)


@pytest.mark.parametrize("features", [1, 3])
def test_nearest_mean_follows_the_paper(features):
    rng, model, means = np.random.default_rng(0), NearestMean(0.2), {}
    for label in rng.integers(4, size=800):
        x = rng.normal(size=features) + label
        assert model.classify(x) == min(means, key=lambda name: math.dist(means[name], x), default=None)
        model.update(x, label)
        means[label] = paper.mean_step(means[label], x, 0.2) if label in means else x
        assert np.array_equal(np.atleast_1d(model.mean(label)), means[label])


@pytest.mark.parametrize("make", [AntiBayes, NearestMean])
@pytest.mark.parametrize("features", [1, 2])
@pytest.mark.parametrize(("scale", "offset"), [(3.2e16, 0), (1e-9, 0), (1, -1000), (1, 1e9), (1e300, 0), (1e-300, 0)])
def test_accuracy_is_the_same_in_any_unit_and_at_any_offset(make, features, scale, offset):
    x, y = two_classes()
    X = np.column_stack([x, x[::-1] / 10][:features])
    expected = evaluate(make(), X, y, delay=10).accuracy
    assert expected > 0.85
    assert evaluate(make(), X * scale + offset, y, delay=10).accuracy == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("spike", [1e12, -1e308])
@pytest.mark.parametrize("row", [0, 1, 4, 9, 2000])
def test_one_spike_costs_next_to_nothing(spike, row):
    x, y = two_classes()
    clean = evaluate(AntiBayes(), x, y).accuracy
    x[row] = spike
    assert evaluate(AntiBayes(), x, y).accuracy > clean - 0.005


def test_spikes_ruin_the_mean_and_not_the_quantiles():
    clean, spiked = (synthetic.jump(20_000, period=2000, outlier=size) for size in (0, 1e12))
    assert evaluate(AntiBayes(), *spiked).accuracy > evaluate(AntiBayes(), *clean).accuracy - 0.005
    assert evaluate(NearestMean(), *spiked).accuracy < evaluate(NearestMean(), *clean).accuracy - 0.1


@pytest.mark.parametrize("make", [AntiBayes, NearestMean])
@pytest.mark.parametrize("beside", [[], [7], [0, 0]])
def test_constant_classes_are_told_apart(make, beside):
    model = make()
    model.update_many([[0, *beside], [5, *beside]] * 2000, ["zero", "five"] * 2000)
    assert model.classify_many([[x, *beside] for x in (0, 5, 1, 4)]) == ["zero", "five"] * 2


def test_a_spike_in_one_feature_is_outvoted():
    model, (x, y) = AntiBayes(), two_classes()
    model.update_many(np.column_stack([x, x]), y)
    assert model.classify_many([[10, 1e12], [13, -1e12]]) == [0, 1]


@pytest.mark.parametrize("length", [3, 40, 5000, 200_000])
@pytest.mark.parametrize("share_not_zero", [0, 0.05, 0.3])
@pytest.mark.parametrize("unit", [1e-9, 1, -1e9])
def test_a_class_follows_a_change_after_tied_data(length, share_not_zero, unit):
    rng = np.random.default_rng(length)
    tied = (rng.random(length) < share_not_zero) * rng.integers(1, 4, length)
    changes = {
        (100, 100): np.full(200, 100),
        (99.6, 100.4): 100 + rng.normal(size=200),
        (0, 100): 100 * (rng.random(200) < 0.5),
    }
    for expected, changed in changes.items():
        model = AntiBayes()
        model.update_many(np.append(tied, changed) * unit, np.zeros(length + 200, int))
        low, high = sorted(value / unit for value in model.quantiles(0))
        if expected == (0, 100):  # the estimates hop about the two values
            assert low < 60
            assert high > 20
        else:
            assert (low, high) == pytest.approx(expected, abs=2)


@pytest.mark.parametrize("burst", [2, 8, 9, 10, 11, 40])
@pytest.mark.parametrize("before", [0, 100])
def test_constant_classes_recover_from_a_burst_of_garbage(burst, before):
    model = AntiBayes()
    model.update_many([0, 5] * before, ["a", "b"] * before)
    model.update_many(1e300 * np.random.default_rng(0).random(burst), ["a"] * burst)
    model.update_many([0, 5] * 60, ["a", "b"] * 60)
    assert model.quantiles("a") == (0, 0)


@pytest.mark.parametrize("values", [[1e12], [1e12, -20], [-20, 1e12], [-20, 1e12, -21]])
def test_a_new_class_with_a_spike_does_not_take_the_events_of_others(values):
    model = AntiBayes()
    model.update_many([*[-1, 0, 1] * 100, *values], ["ok"] * 300 + ["rare"] * len(values))
    assert model.classify_many([-1, 0, 1]) == ["ok"] * 3


def test_a_lone_feature_far_past_the_boundary_is_all_but_certain():
    model = AntiBayes()
    model.update_many(*two_classes())
    assert model.probabilities(1e9) == pytest.approx({0: 3e-7, 1: 1 - 3e-7}, rel=0, abs=1e-7)


@pytest.mark.parametrize("make", [AntiBayes, NearestMean])
def test_missing_features_are_skipped(make):
    model = make()
    model.update_many([[0, math.nan], [10, math.nan], [math.nan, 0], [math.nan, 10]], ["a", "b", "b", "a"])
    assert model.classify_many([[1, math.nan], [math.nan, 1]]) == ["a", "b"]
    sparse = make()
    sparse.update([1, math.nan], "a")
    assert sparse.classify([math.nan, 1]) == "a"


def test_readings_of_an_unknown_class_say_so():
    for read in (AntiBayes().quantiles, NearestMean().mean):
        with pytest.raises(KeyError, match="'slow'"):
            read("slow")


def test_a_class_that_starts_below_the_shift_is_refused_on_every_path():
    model = AntiBayes(method="mdumiqe", shift=1)
    model.update_many([1, -5], ["a", "a"])
    before, stream = dumps(model), Stream(model)
    stream.classify(1, -5)
    for call in (
        lambda: model.update(-5, "b"),
        lambda: model.update_many([2, 3, -5], ["a", "c", "b"]),
        lambda: evaluate(model, [2, 3, -5], ["a", "c", "b"], delay=2),
        lambda: stream.label(1, "b"),
    ):
        with pytest.raises(ValueError, match=r"shift.*additive"):
            call()
        assert dumps(model) == before
    assert stream.stats.pending == 1


def test_a_refused_first_event_does_not_fix_the_length():
    model = AntiBayes(method="dumiqe")
    with pytest.raises(ValueError, match=r"x\[1\]"):
        model.update([1, -1], "a")
    model.update(1, "a")
    assert model.classes == ("a",)


def test_the_figures_on_real_streams(data):
    pandas = pytest.importorskip("pandas")
    rows = pandas.read_csv(data / "temp_sweden_noon_pair.csv.gz")
    assert evaluate(AntiBayes(), rows.temp, rows.label, delay=20).accuracy == pytest.approx(0.586, abs=0.002)
    assert evaluate(NearestMean(), rows.temp, rows.label, delay=20).accuracy == pytest.approx(0.568, abs=0.002)
    rows = pandas.read_csv(data / "ozone.csv.gz").drop(columns="time")
    assert evaluate(AntiBayes(), rows.drop(columns="label"), rows.label).balanced_accuracy > 0.65
