"""What a fleet adds to a stream. test_stream.py holds both to the contract under any order of calls."""

import numpy as np
import pytest

from quantab import AntiBayes, Fleet, NearestMean, Outcome, dumps, evaluate, loads


def teach(fleet, key, x, label):
    id = fleet.stats.events
    fleet.classify(key, id, x)
    return fleet.label(id, label)


@pytest.mark.parametrize("successor", ["old", "new"])
@pytest.mark.parametrize("evicted", [False, True])
def test_a_late_label_never_trains_the_key_that_took_the_place(successor, evicted):
    fleet = Fleet(NearestMean(), max_keys=1)
    fleet.classify("old", "late", 1)
    if evicted:
        fleet.classify("between", "other", 1)
    else:
        del fleet["old"]
    fleet.classify(successor, "fresh", 2)
    for each in (loads(dumps(fleet)), fleet):
        assert each.stats.pending == 1
        assert each.label("late", "a") is Outcome.UNKNOWN
        assert each[successor].classes == ()


def test_keys_have_their_own_classes_down_to_the_type():
    fleet, labels = Fleet(NearestMean()), {"p": [1, "a"], "q": [True], "r": [1.0, 2, 3, 4, 5]}
    for key, own in labels.items():
        for x, label in enumerate(own):
            teach(fleet, key, x, label)
    for each in (fleet, loads(dumps(fleet))):
        assert repr({key: list(each[key].classes) for key in each}) == repr(labels)
    assert teach(fleet, "q", 0, 1) is Outcome.CORRECT


def test_every_key_starts_from_the_model_as_it_was_given():
    model = NearestMean(1)
    model.update_many([0, 10], ["low", "high"])
    fleet = Fleet(model, max_keys=1)
    model.update(99, "later")
    for key in range(3):
        assert teach(fleet, key, 2, "low") is Outcome.CORRECT
        assert (fleet[key].classes, fleet[key].mean("low")) == (("low", "high"), 2)
    assert model.mean("low") == 0


def test_it_reads_like_a_mapping_of_copies():
    fleet = Fleet(NearestMean())
    assert (len(fleet), list(fleet), "a" in fleet) == (0, [], False)
    for key in "abc":
        teach(fleet, key, 1, "x")
    fleet["a"].update(5, "y")
    assert fleet["a"].classes == ("x",)
    for key in fleet:
        if key != "b":
            del fleet[key]
    assert (len(fleet), list(fleet), "b" in fleet) == (1, ["b"], True)
    for call in (fleet.__getitem__, fleet.__delitem__):
        with pytest.raises(KeyError, match="'a'"):
            call("a")


def test_keys_and_labels_that_come_and_go_leave_nothing_behind():
    fleet = Fleet(AntiBayes(), capacity=10, max_keys=300)
    for i in range(30_000):
        fleet.classify(f"key {i // 3}", i, 1.0)
        fleet.label(i, f"label {i}")
    assert list(fleet) == [f"key {i}" for i in range(9700, 10_000)]
    assert fleet["key 9700"].classes == ("label 29100", "label 29101", "label 29102")
    assert len(dumps(fleet)) < 300 * 300


def test_evaluate_with_keys_and_self_training_is_one_replay_a_key():
    rng = np.random.default_rng(0)
    keys, y = rng.integers(4, size=3000), rng.integers(2, size=3000)
    x, times, model = rng.normal(size=3000) + 2 * y * keys, np.arange(3000), NearestMean(0.3)
    guesses = np.array(evaluate(model, x, y, times=times, delay=150, keys=keys, self_train=True).predictions)
    assert model.classes == ()
    for own in (keys == key for key in range(4)):
        alone = evaluate(NearestMean(0.3), x[own], y[own], times=times[own], delay=150, self_train=True)
        assert guesses[own].tolist() == alone.predictions


def test_a_bad_limit_is_named():
    with pytest.raises(ValueError, match="max_keys"):
        Fleet(AntiBayes(), max_keys=0)
