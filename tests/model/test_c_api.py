import gc
import random
import sys

import numpy as np
import pytest
from c_api import BAD_X, NO_GUESS, OTHER_CLASS, REFUSED, opened
from catalogue import every_case

import quantab
from quantab import AntiBayes, NearestMean, dumps


@every_case
def test_the_calls_do_what_pythons_do(case):
    model, twin, classes = case.make(), case.make(), ["1", "never", "a", 1]
    with opened(model, classes, case.features) as handle:
        for x, label in zip(*case.sample(150), strict=True):
            guess, chances = twin.classify(x), twin.probabilities(x)
            place = NO_GUESS if guess is None else classes.index(guess)
            assert handle.classify(x) == place
            assert handle.probabilities(x) == (place, [chances.get(name, 0) for name in classes])
            assert handle.update(x, classes.index(label)) == 0
            twin.update(x, label)
    assert dumps(model) == dumps(twin)


def test_places_hold_whatever_python_does_to_the_classes():
    model = NearestMean()
    with opened(model, [("low", 1), 2.0**70, True]) as handle:
        model.update_many([0, 5, 10, 15], ["other", 2**70, 1, ("low", 1.0)])
        assert [handle.classify(x) for x in (0, 5, 10, 15)] == [OTHER_CLASS, 1, 2, 0]
        model.drop_class(2**70)
        assert [handle.classify(x) for x in (6, 15)] == [2, 0]
        assert (handle.update(5, 1), handle.update(10, 2)) == (0, 0)
    assert model.classes == ("other", 1, ("low", 1), 2**70)


def test_places_hold_while_hundreds_of_classes_come_and_go():
    """The handle remembers where it last found each class, and every drop makes that wrong."""
    draw, model, twin = random.Random(0), NearestMean(), NearestMean()
    classes = [f"class {k}" for k in range(300)]
    with opened(model, classes) as handle:
        for step in range(3000):
            place = draw.randrange(300)
            if step % 3:
                assert handle.update(place, place) == 0
            else:  # an equal label that is another object
                model.update(place, f"class {place}")
            twin.update(place, classes[place])
            assert handle.classify(place) == place
            if step % 10 == 0:
                gone = draw.choice(twin.classes)
                model.drop_class(gone), twin.drop_class(gone)
    assert dumps(model) == dumps(twin)


def test_a_refused_call_says_why_and_changes_nothing():
    model = AntiBayes(method="dumiqe")
    with opened(model, ["a", "b"], 2) as handle:
        handle.update([1, 1], 0)
        before = dumps(model)
        for x in [np.inf, 1], [np.nan, np.nan]:
            assert (handle.classify(x), handle.probabilities(x)[0], handle.update(x, 0)) == (BAD_X,) * 3
        assert [handle.update([-1, 1], place) for place in (-1, 2, 1)] == [OTHER_CLASS, OTHER_CLASS, REFUSED]
        assert dumps(model) == before
    with opened(quantab.NaiveBayes("bernoulli"), ["a"]) as handle:
        assert handle.update(0.5, 0) == BAD_X


@pytest.mark.parametrize(
    ("model", "classes", "features", "message"),
    [
        (quantab.EventClassifier(), ["a"], 1, "models of numbers"),
        (quantab.TextClassifier(), ["a"], 1, "models of numbers"),
        (quantab.Stream(AntiBayes()), ["a"], 1, "models of numbers"),
        (AntiBayes(), ["a", "a"], 1, "different labels"),
        (AntiBayes(), [], 1, "different labels"),
        (AntiBayes(), "ab", 1, "list of labels"),
        (AntiBayes(), ["a"], 0, "from 1 to"),
    ],
)
def test_what_cannot_be_opened(model, classes, features, message):
    before = dumps(model)
    with pytest.raises((TypeError, ValueError), match=message), opened(model, classes, features):
        pass
    assert dumps(model) == before


def test_a_handle_fixes_the_width_and_keeps_the_model_only_while_it_is_open():
    model = AntiBayes()
    references = sys.getrefcount(model)
    with opened(model, ["a"], 2), pytest.raises(ValueError, match="had 2 features"), opened(model, ["a"], 3):
        pass
    gc.collect()
    assert sys.getrefcount(model) == references
