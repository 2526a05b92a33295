"""What EventClassifier learns, and what it shrugs off. Its inputs and silence have files of their own."""

import math
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from public_events import best_peers, event_streams, measures, replayed

import quantab
from quantab import EventClassifier, Fleet, Stream, dumps, evaluate, horizon_accuracy, loads

ROWS = 12_000


def shop(n=ROWS, seed=0, bias=-1.5):
    """A frame, labels, and the true probabilities."""
    rng = np.random.default_rng(seed)
    amount, merchant = rng.normal(size=n), rng.integers(40, size=n)
    truth = 1 / (1 + np.exp(-(bias + 1.5 * np.abs(amount) - 1 + 1.5 * np.sin(merchant))))
    return pd.DataFrame({"amount": amount, "merchant": [f"m{m}" for m in merchant]}), rng.random(n) < truth, truth


def loss(X, y, model=None):
    """Over the later half."""
    table = evaluate(model or EventClassifier(), X, y, delay=20, probabilities=True).probabilities
    half = len(y) // 2
    return -np.log(table[half:][np.arange(len(y) - half), np.asarray(y[half:], int)]).mean()


@pytest.fixture(scope="module")
def plain():
    return loss(*shop()[:2])


def test_it_comes_near_the_true_probabilities(plain):
    _, y, truth = shop()
    assert plain < 1.03 * -np.log(np.where(y, truth, 1 - truth))[ROWS // 2 :].mean()


@pytest.mark.parametrize(("unit", "offset"), [(1e-300, 0), (1e300, 0), (1, 1e9), (-1e-3, -7)])
def test_any_unit_and_offset_is_as_good(plain, unit, offset):
    X, y, _ = shop()
    assert loss(X.assign(amount=X.amount * unit + offset), y) == pytest.approx(plain, rel=0.005)


def test_spikes_do_no_harm(plain):
    X, y, _ = shop()
    X.loc[::200, "amount"] = np.resize([1e300, -1e300], ROWS // 200)
    assert loss(X, y) < 1.015 * plain


def test_unique_ids_and_noise_do_little_harm(plain):
    (X, y, _), rng = shop(), np.random.default_rng(1)
    noise = {
        f"noise {j}": rng.normal(size=ROWS) if j % 2 else rng.integers(30, size=ROWS).astype(str) for j in range(10)
    }
    assert loss(X.assign(id=[f"id {i}" for i in range(ROWS)], **noise), y) < 1.03 * plain


def test_a_field_may_appear_or_vanish_halfway(plain):
    X, y, _ = shop()
    early = np.arange(ROWS) < ROWS // 3
    assert loss(X.assign(merchant=X.merchant.mask(early)), y) < 1.03 * plain
    assert loss(X.assign(merchant=X.merchant.where(early)), y) < 1.02 * loss(X[["amount"]], y)


def test_missing_is_informative_and_an_empty_event_gets_the_rates():
    model, rng = EventClassifier(), np.random.default_rng(0)
    y = rng.random(4000) < 0.2
    model.update_many([{"a": rng.normal(), "b": None if label else rng.normal()} for label in y], y)
    assert model.probabilities({"a": 0})[True] > 0.9 > 0.1 > model.probabilities({"a": 0, "b": 0})[True]
    assert model.probabilities({})[True] == pytest.approx(0.2, abs=0.04)


def test_it_learns_an_interaction():
    X = np.random.default_rng(0).normal(size=(ROWS, 4))
    assert loss(X, X[:, 0] * X[:, 1] > 0) < 0.35


def test_thousands_of_values_are_each_learned():
    codes = np.random.default_rng(0).integers(4000, size=60_000)
    assert loss(codes[:, None], codes * 2654435761 % 97 < 30, EventClassifier(categories=[0])) < 0.1


def test_a_class_at_one_in_a_thousand_is_found_and_calibrated():
    X, y, truth = shop(200_000, bias=-8.3)
    table = evaluate(EventClassifier(), X, y, probabilities=True).probabilities[50_000:, 1]
    assert table.mean() == pytest.approx(truth.mean(), rel=0.2)
    lift, best = (np.log(p[y[50_000:]] / p.mean()).mean() for p in (table, truth[50_000:]))
    assert lift > 0.6 * best


def test_probabilities_are_never_certain():
    model = EventClassifier()
    model.update_many([{f"f{j}": i % 2 for j in range(30)} for i in range(5000)], [0, 1] * 2500, weights=[1e300] * 5000)
    assert all(0 < p < 1 for p in model.probabilities({f"f{j}": 1 for j in range(30)}).values())


def test_it_takes_many_classes():
    codes = np.random.default_rng(0).integers(60, size=6000)
    report = evaluate(EventClassifier(categories=[0]), codes[:, None], codes)
    assert np.mean(report.predictions[3000:] == codes[3000:]) > 0.98


def test_one_class_too_many_in_a_batch_changes_nothing():
    model = EventClassifier()
    model.update({}, "first")
    before = dumps(model)
    for call in model.update_many, lambda X, y: evaluate(model, X, y):
        with pytest.raises(ValueError, match="one class too many"):
            call([{"a": 1}] * 4096, range(4096))
    assert dumps(model) == before


@pytest.mark.unsanitized
@pytest.mark.parametrize("noise", [0, 0.1])
def test_it_is_no_slower_to_adapt_when_old(noise):
    """On categories; the checks of every model's ageing have quantities."""

    def errors_after_a_swap(age):
        rng, model = np.random.default_rng(0), EventClassifier(categories=[0, 1])
        X = rng.integers(20, size=(age + 3000, 2))
        y = X[:, 0] % 2 ^ (rng.random(len(X)) < noise)
        model.update_many(X[:age], y[:age])
        return (1 - evaluate(model, X[age:], 1 - y[age:]).accuracy) * 3000

    assert errors_after_a_swap(500_000) < min(1.25 * errors_after_a_swap(3000), 400 + 3000 * noise)


def test_a_burst_of_wrong_labels_does_no_lasting_harm():
    X, y, _ = shop(40_000)
    burst = (np.arange(len(y)) >= 18_000) & (np.arange(len(y)) < 18_500)
    assert loss(X, y ^ burst) < 1.02 * loss(X, y)


def test_it_stays_within_its_bound_whatever_comes():
    model = EventClassifier(max_bytes=1_000_000)
    events = [{"id": f"id {i}", f"name {i}": i, "useful": f"u{i % 2}"} for i in range(60_000)]
    model.update_many(events, [i % 2 for i in range(len(events))])
    assert len(dumps(model)) < 1_000_000
    assert loads(dumps(model)).probabilities({"id": "new", "useful": "u1"})[1] > 0.95


def test_explain_adds_up_to_the_log_odds_and_names_what_matters():
    X, y, _ = shop()
    model = EventClassifier()
    assert model.explain({"amount": 1}) == {}
    model.update_many(X.assign(noise=np.arange(ROWS) % 5, at=pd.Timestamp("2024-01-01")), np.where(y, "bad", "ok"))
    model.update({}, "third")
    x = {"noise": 3, "amount": 3.0, "merchant": "m0", "gone": None, "at": pd.Timestamp("2024-01-01"), "new": "word"}
    before, shares, probabilities = dumps(model), model.explain(x), model.probabilities(x)
    gaps = [sum(shares[label].values()) - math.log(p) for label, p in probabilities.items()]
    assert gaps == pytest.approx([gaps[0]] * 3)
    assert set(shares["bad"]) == {None, *x} - {"gone"}
    leads = {name: shares["bad"][name] - shares["ok"][name] for name in shares["bad"] if name}
    assert max(leads, key=leads.get) == "amount"
    assert dumps(model) == before


def test_self_training_changes_nothing_since_its_own_probabilities_teach_it_nothing():
    X, y, _ = shop(500)
    assert dumps(Stream(EventClassifier(), self_train=True)) != dumps(Stream(EventClassifier()))
    runs = [evaluate(EventClassifier(), X, y, delay=30, self_train=flag).predictions for flag in (False, True)]
    assert runs[0] == runs[1]
    assert horizon_accuracy(EventClassifier(), X, y, 3).min() > 0.65


def test_a_kind_is_each_keys_own():
    fleet = Fleet(EventClassifier())
    fleet.classify("numbers", 1, {"v": 1})
    fleet.classify("words", 2, {"v": "a"})
    with pytest.raises(TypeError, match="is text"):
        fleet.classify("numbers", 3, {"v": "a"})


def test_the_baseline_kernels_give_the_same_bits_in_another_process():
    code = """if True:
        import hashlib, numpy as np, quantab
        rng = np.random.default_rng(0)
        for classes, width in (2, 3), (2, 41), (11, 6):
            X, y = rng.normal(size=(3000, width)), rng.integers(classes, size=3000)
            X[:, 0], X[:, 1] = y + X[:, 0], rng.integers(300, size=3000)
            stream = quantab.Stream(quantab.EventClassifier(categories=[1]), default_label=0, ttl=200)
            report = quantab.evaluate(stream, X, y, times=range(3000), delay=30, probabilities=True)
            stream.model.update_many(X, y, weights=rng.random(3000))
            print(hashlib.sha256(quantab.dumps(stream) + report.probabilities.tobytes()).hexdigest())
    """
    environment = {**os.environ, "PYTHONPATH": os.path.dirname(quantab.__path__[0])}
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code], env={**environment, "QUANTAB_KERNELS": kernels, "PYTHONHASHSEED": seed}
        )
        for kernels, seed in (("", "1"), ("baseline", "2"))
    }
    assert len(outputs) == 1


@pytest.mark.unsanitized
def test_it_beats_the_best_peers_on_the_public_streams(data):
    pytest.importorskip("sklearn")
    scores = pd.DataFrame(
        {stream.name: measures(stream, replayed(stream)) for stream in event_streams(data)}, ["log_loss", "auc", "ap"]
    ).T
    best = best_peers(data)
    assert (scores.log_loss / best.log_loss).mean() <= 0.94
    assert (scores.log_loss / best.log_loss).max() <= 1
    assert scores.auc.mean() > best.auc.mean()
    assert scores.ap["card_payments"] >= 0.6


def crossed(rows, classes):
    """Two fields that matter alone and more as a pair, among eight that do not."""
    rng = np.random.default_rng(0)
    X = rng.integers(10, size=(rows, 10))
    odds = rng.normal(size=(10, 1, classes)) + rng.normal(size=(10, classes)) + 2 * rng.normal(size=(10, 10, classes))
    chances = np.exp(odds[X[:, 3], X[:, 7]])
    chances /= chances.sum(axis=1, keepdims=True)
    y = (chances.cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1)
    return X, y, chances[np.arange(rows), y]


def test_it_crosses_the_fields_that_matter():
    X, y, truth = crossed(8000, 5)
    given = evaluate(EventClassifier(categories=range(10)), X, y, probabilities=True)
    said = given.probabilities[np.arange(len(y)), [list(given.classes).index(label) for label in y]]
    assert np.log(truth[-2000:] / said[-2000:]).mean() < 0.1


def test_explain_gives_a_cross_to_its_two_fields():
    X, y, _ = crossed(4000, 2)
    model = EventClassifier(categories=range(10))
    model.update_many(X, y)
    shares = pd.DataFrame([model.explain(x)[1] for x in X[:200]]).std()
    assert min(shares[3], shares[7]) > 5 * shares.drop([3, 7]).max()


def test_it_learns_sparse_events_of_many_names():
    rng = np.random.default_rng(0)
    weights, names = rng.normal(size=500), [rng.choice(500, 30, replace=False) for _ in range(5000)]
    values = rng.normal(size=(5000, 30))
    odds = np.array([weights[row] @ x for row, x in zip(names, values, strict=True)])
    X = [dict(zip(row.tolist(), x.tolist(), strict=True)) for row, x in zip(names, values, strict=True)]
    model = EventClassifier()
    model.update_many(X[:4000], odds[:4000] > 0)
    assert evaluate(model, X[4000:], odds[4000:] > 0).accuracy > 0.8


@pytest.mark.parametrize("sign", [1, -1])
def test_it_tells_large_from_very_large(sign):
    """The positives lie past nearly all the values that it has seen."""
    rng, model = np.random.default_rng(0), EventClassifier()
    amounts = rng.exponential(size=60_000)
    model.update_many(sign * amounts[:, None], rng.random(len(amounts)) < np.where(amounts > 6.5, 0.9, 0.01))
    large, very_large = (model.probabilities([sign * amount])[True] for amount in (5, 9))
    assert large < 0.1 < 0.6 < very_large


def test_values_that_are_new_share_what_is_learned_of_them():
    rng, model = np.random.default_rng(0), EventClassifier(categories=[0])
    is_new = rng.random(600) < 0.1
    model.update_many(np.where(is_new, 100 + np.arange(600), rng.integers(5, size=600))[:, None], is_new)
    assert model.probabilities([-1])[True] > 0.95 > 0.05 > model.probabilities([3])[True]


@pytest.mark.parametrize("period", [2, 5, 20])
def test_no_place_in_a_cycle_goes_unlearned(period):
    """Lessons are sampled at even steps, which must not keep time with the events."""
    codes = np.arange(20_000) % period
    y = np.random.default_rng(0).random(len(codes)) < np.where(codes % 2, 0.02, 0.1)
    table = evaluate(EventClassifier(categories=[0]), codes[:, None], y, probabilities=True)
    said = table.probabilities[10_000:, list(table.classes).index(True)]
    for code in range(period):
        assert said[codes[10_000:] == code].mean() == pytest.approx(0.02 if code % 2 else 0.1, abs=0.03)
