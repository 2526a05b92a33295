"""What AutoClassifier promises beyond the checks in test_every_model.py."""

import contextlib
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from public_streams import ten_streams
from silenced_auto import silenced

from quantab import AutoClassifier, Fleet, Stream, _core, dumps, evaluate, loads, synthetic

ROWS = 6000
ROW = np.arange(ROWS)
LATER = (ROW >= 3000)[:, None]
some_widths = pytest.mark.parametrize("features", [1, 4])


def three_classes(features, rows=ROWS):
    """Normal classes three deviations apart. No rule can get more than 0.911 right."""
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=rows)
    return rng.normal(size=(rows, features)) + 3 * y[:, None] / np.sqrt(features), y


def awkward_streams():
    """With spikes, gaps and a change of unit."""
    rng = np.random.default_rng(0)
    for features, classes in [(1, 2), (8, 3), (21, 13)]:
        y = rng.integers(classes, size=3000)
        X = (rng.normal(size=(3000, features)) + y[:, None] % 4) * 10.0 ** rng.integers(-9, 9, features)
        X[rng.random(X.shape) < 0.01] = 1e300
        X[:, 1:][rng.random((3000, features - 1)) < 0.1] = np.nan
        X[2000:] *= 1e-5
        yield X, y


def hits(X, y, delay=20, model=None):
    model = model or AutoClassifier()
    guesses = evaluate(model, X, y, delay=delay).predictions
    assert dumps(loads(dumps(model))) == dumps(model)
    return np.array(guesses, object) == y


def test_the_ten_public_streams(data):
    accuracies = []
    for stream in ten_streams(data):
        accuracies.append(evaluate(AutoClassifier(), stream.X, stream.y, delay=stream.delay).accuracy)
        assert accuracies[-1] >= max(stream.peers.values()) - 0.04, stream.name
    assert len(accuracies) == 10
    assert np.mean(accuracies) >= 0.76


@pytest.mark.parametrize("features", [1, 4, 30])
def test_it_comes_near_the_best_rule(features):
    assert hits(*three_classes(features))[1000:].mean() > 0.89


def test_units_that_round_alike_give_the_same_guesses():
    X, y = three_classes(4)
    assert (hits(X * 2.0 ** np.array([-900, -3, 40, 1000]), y) == hits(X, y)).all()


@pytest.mark.parametrize(
    ("unit", "offset"), [([1e-300, 1e-7, -3, 1e307], 0), (1, [1e9, -1e6, 273.15, 0]), (1e-6, 1000), (1e295, -1.7e308)]
)
def test_any_unit_and_offset(unit, offset):
    X, y = three_classes(4)
    assert hits(X * unit + offset, y).mean() == pytest.approx(hits(X, y).mean(), abs=0.005)


@some_widths
@pytest.mark.parametrize("size", [30, 1e3, -1e6, 1e300])
@pytest.mark.parametrize(
    "spiked",
    [ROW == 0, ROW < 3, ROW < 10, abs(ROW - 2000) < 10, abs(ROW - 2000) < 50, ROW % 97 == 0, ROW % 7 == 0],
    ids=["first", "first three", "first ten", "short burst", "long burst", "rare", "frequent"],
)
def test_spikes_do_not_harm_other_events(features, size, spiked):
    X, y = three_classes(features)
    X[spiked] = size * np.random.default_rng(1).uniform(1, 2, X[spiked].shape)
    assert hits(X, y)[~spiked & (ROW >= 3000)].mean() > 0.87


@some_widths
@pytest.mark.parametrize(("unit", "offset"), [(1e-9, 0), (1e-4, 0), (0.01, 0), (1e3, 0), (1e9, 0), (1, 30), (1, 1e7)])
def test_it_recovers_when_the_unit_changes(features, unit, offset):
    X, y = three_classes(features)
    assert hits(np.where(LATER, X * unit + offset, X), y)[4000:].mean() > 0.87


def test_constant_features_change_no_guess():
    X, y = three_classes(4)
    assert (hits(np.c_[np.full((ROWS, 20), 7), X, np.full(ROWS, np.nan)], y) == hits(X, y)).all()


@pytest.mark.parametrize("kind", ["mostly zeros", "noise", "counter"])
def test_useless_features_cost_little(kind):
    (X, y), rng = three_classes(2), np.random.default_rng(1)
    sparse = (rng.random((ROWS, 20)) < 0.01) * rng.exponential(100, (ROWS, 20))
    useless = {"mostly zeros": sparse, "noise": rng.normal(size=(ROWS, 20)), "counter": ROW}[kind]
    assert hits(np.c_[X, useless], y)[1000:].mean() > 0.89


def test_a_mostly_zero_feature_can_decide_even_after_a_spike():
    rng = np.random.default_rng(0)
    y = rng.random(ROWS) < 0.03
    x = y * rng.uniform(1e-9, 2e-9, ROWS)
    x[5] = 1e300
    assert hits(np.c_[x, rng.normal(size=ROWS)], y)[y & (ROW > 2000)].mean() > 0.95


@some_widths
@pytest.mark.parametrize("stuck_at", [0, 1e300])
@pytest.mark.parametrize("since", [0, 2000])
def test_a_stuck_sensor_comes_back(features, stuck_at, since):
    X, y = three_classes(features)
    X[since:3000] = stuck_at
    assert hits(X, y)[3500:].mean() > 0.88


@pytest.mark.parametrize("gap", [30, 1e3, 1e5, 1e9])
@pytest.mark.parametrize("run", [1, 200])
def test_classes_far_apart(gap, run):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=ROWS) if run == 1 else ROW // run % 2
    assert hits(rng.normal(size=ROWS) + gap * y, y)[1000:].mean() > 0.98


def test_any_one_feature_is_enough():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=ROWS)
    X = rng.normal(size=(ROWS, 4)) + 6 * y[:, None]
    X[np.arange(4) != rng.integers(4, size=(ROWS, 1))] = np.nan
    assert hits(X, y)[500:].mean() > 0.99


def test_classes_of_any_shape_among_noise():
    X = np.random.default_rng(0).uniform(0, 3, (ROWS, 6))
    model = AutoClassifier()
    assert hits(X, X[:, :2].astype(int).sum(axis=1) % 2, model=model)[3000:].mean() > 0.9
    assert next(iter(model.experts)).startswith("neighbours")


def test_shared_drift_needs_no_labels():
    assert hits(*synthetic.jump(ROWS), delay=330)[2000:].mean() > 0.78


def test_classes_come_and_go():
    rng = np.random.default_rng(0)
    first = rng.integers(2, size=ROWS) == 0
    y = np.where(first, "stays", np.where((ROW < 2000) | (ROW >= 4000), "early", "heir"))
    y[(ROW >= 5000) & (ROW % 3 == 0)] = "new"
    right = hits(rng.normal(size=ROWS) + 8 * (y != "stays") - 16 * (y == "new"), y)  # the heir takes early's place
    assert min(right[start + 250 : start + 1000].mean() for start in (0, 2000, 4000, 5000)) > 0.97


def test_hundreds_of_classes():
    rng = np.random.default_rng(0)
    y = rng.integers(300, size=3000)
    assert hits(rng.normal(size=(300, 6))[y] + 0.05 * rng.normal(size=(3000, 6)), y)[2000:].mean() > 0.98


@pytest.mark.parametrize(("classes", "slack"), [(2, 0.03), (12, 0.06)])
def test_probabilities_are_calibrated(classes, slack):
    """Heavy-tailed densities are too sharp for normal classes, which shows when many of them overlap."""
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=ROWS)
    x = rng.normal(size=ROWS) + y
    model = AutoClassifier()
    model.update_many(x[:3000], y[:3000])
    given = []
    for value, label in zip(x[3000:], y[3000:], strict=True):
        probabilities = model.probabilities(value)
        given.append([probabilities[k] for k in range(classes)])
        model.update(value, label)
    given, truth = np.array(given), np.eye(classes, dtype=bool)[y[3000:]]
    ideal = np.exp(-0.5 * (x[3000:, None] - np.arange(classes)) ** 2)
    ideal /= ideal.sum(axis=1, keepdims=True)
    assert -np.log(given[truth]).mean() < -np.log(ideal[truth]).mean() + 0.05
    assert given.max(axis=1).mean() == pytest.approx((given.argmax(axis=1) == y[3000:]).mean(), abs=slack)


def test_experts_are_judged_by_their_guesses_on_arrival():
    """The classes swap every 100 rows, so what is right when a label comes 100 rows late was wrong on arrival."""
    prompt, late = AutoClassifier(), AutoClassifier()
    assert prompt.experts == {}
    x, y = synthetic.switch(ROWS, period=200, spacing=6)
    evaluate(prompt, x, y)
    evaluate(late, x, y, delay=100)
    assert len(prompt.experts) == 16
    assert list(prompt.experts.values()) == sorted(prompt.experts.values(), reverse=True)
    assert prompt.experts["bayes: fastest"] > 0.8
    assert late.experts["bayes: fastest"] < 0.2


def test_a_silenced_kind_has_no_say():
    X = np.random.default_rng(0).normal(size=(ROWS, 2))
    model = silenced(2, "neighbours")
    y = X.prod(axis=1) > 0
    assert hits(X, y, model=model).mean() < 0.6 < 0.9 < hits(X, y).mean()


def test_earlier_questions_never_change_an_answer():
    """The model keeps the scores of the last event that it was asked about."""
    (X, y), rng = three_classes(3, 8), np.random.default_rng(0)
    asked, quiet = Stream(AutoClassifier()), Stream(AutoClassifier())
    for event in range(600):
        row, step = rng.integers(len(X)), rng.integers(4)
        asked.model.classify(X[rng.integers(len(X))] if step == 3 else X[row])
        for stream in (asked, quiet):
            if step == 0:
                stream.classify(event, X[row])
            elif step == 1:
                stream.label(event - 3, event // 100)
            else:
                stream.model.update(X[row], y[row])
        assert asked.model.probabilities(X[row]) == loads(dumps(quiet.model)).probabilities(X[row])


@pytest.mark.parametrize("delay", [0, 1])
def test_learning_from_kept_scores_changes_nothing(delay):
    """A fleet's key never has its scores kept. Each row comes twice, so a late label meets those of its twin."""
    for X, y in awkward_streams():
        stream, fleet = Stream(AutoClassifier()), Fleet(AutoClassifier())
        for event, x in enumerate(np.repeat(X, 2, axis=0)):
            assert stream.classify(event, x) == fleet.classify("key", event, x)
            label = y[(event - delay) // 2] if event % 1000 else f"rare {event}"
            assert stream.label(event - delay, label) == fleet.label(event - delay, label)
        assert dumps(stream.model) == dumps(fleet["key"])


def test_a_damaged_state_is_refused_or_harmless():
    (X, y), rng = three_classes(2, 100), np.random.default_rng(0)
    trained = AutoClassifier()
    trained.update_many(X, rng.integers(6, size=100))
    state, outcomes = trained._export().state, set()
    for _ in range(500):
        words = np.frombuffer(bytes(state["state"]), np.float32).copy()
        words[rng.integers(rng.choice([400, len(words)]), size=3)] = rng.choice([np.nan, 1e12, -1e12, -1, 0, 1e-40], 3)
        model, outcome = AutoClassifier(), "refused"
        with contextlib.suppress(ValueError):
            model._restore({**state, "state": words.tobytes()})
            outcome = "loaded"
        if outcome == "loaded":
            model.update_many(X[:20], y[:20])
            assert sum(model.probabilities(X[0]).values()) == pytest.approx(1)
        outcomes.add(outcome)
    assert outcomes == {"refused", "loaded"}


def run_python(code, kernels, given=b""):
    environment = os.environ | {"QUANTAB_KERNELS": kernels}
    return subprocess.run([sys.executable, "-c", code], input=given, env=environment, capture_output=True, check=False)


REPLAY = """
import pickle, sys, quantab
results = []
for X, y in pickle.load(sys.stdin.buffer):
    model = quantab.AutoClassifier()
    guesses = quantab.evaluate(model, X, y, delay=30).predictions
    results.append((guesses, [model.probabilities(x) for x in X[:50]], quantab.dumps(model)))
pickle.dump((quantab._core.KERNELS, results), sys.stdout.buffer)
"""


def test_both_kernels_give_the_same_bytes():
    streams = list(awkward_streams())
    (fastest, results), (forced, expected) = (
        pickle.loads(run_python(REPLAY, kernels, pickle.dumps(streams)).stdout) for kernels in ("", "baseline")
    )
    assert forced == "baseline"
    if fastest == "baseline":
        pytest.skip("this processor has no AVX2")
    assert results == expected


def test_an_unknown_kernel_is_refused():
    assert _core.KERNELS in ("avx2", "baseline")
    assert b"QUANTAB_KERNELS must be 'baseline' or unset, got 'sse'" in run_python("import quantab", "sse").stderr
