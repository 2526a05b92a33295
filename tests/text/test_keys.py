"""A TextClassifier for each key."""

import copy
import pickle
import random
import sys
import threading

import pytest
from made_up_texts import accuracy_of, topical

import quantab
from quantab import Fleet, Stream, TextClassifier, dumps, evaluate, loads
from quantab.evaluation._replay import Replay

KEYS = "abc"
DELAY = 7


def traffic(n):
    """Key a has two classes, b three, and c the same words as b under other labels."""
    rng = random.Random(0)
    own = {key: iter(zip(*topical(n, 2 if key == "a" else 3, ord(key), 0.1), strict=True)) for key in KEYS}
    rows = [(key, *next(own[key])) for key in rng.choices(KEYS, k=n)]
    return [(key, text, label.upper() if key == "c" else label) for key, text, label in rows]


def serve(fleet, rows, start=0, stop=None):
    answers = []
    for i in range(start, stop or len(rows)):
        if i >= DELAY:
            fleet.label(i - DELAY, rows[i - DELAY][2])
        answers.append(fleet.predict(rows[i][0], i, rows[i][1], 60 * i))
    return answers


def trained(classes=3, **options):
    model = TextClassifier(**options)
    model.update_many(*topical(90, classes))
    return model


def by_commas(text):
    return text.split(",")


@pytest.mark.parametrize(
    "make",
    [TextClassifier, trained, lambda: TextClassifier(quantab.AutoClassifier(), weighting="keywords", history=40)],
    ids=["new", "trained", "keywords"],
)
def test_each_key_learns_as_a_stream_of_its_own(make):
    rows, template = traffic(400), make()
    fleet, streams, before = Fleet(template), {key: Stream(make()) for key in KEYS}, dumps(template)
    for i, answer in enumerate(serve(fleet, rows)):
        if i >= DELAY:
            streams[rows[i - DELAY][0]].label(i - DELAY, rows[i - DELAY][2])
        assert streams[rows[i][0]].predict(i, rows[i][1], 60 * i) == answer
    assert [dumps(fleet[key]) for key in KEYS] == [dumps(streams[key].model) for key in KEYS]
    assert accuracy_of(fleet["b"], 3) > 0.85
    assert dumps(template) == before


@pytest.mark.parametrize("self_train", [False, True])
def test_evaluate_with_keys_equals_one_for_each_key(self_train):
    keys, texts, labels = zip(*traffic(300), strict=True)
    options = {"delay": 7, "self_train": self_train}
    guesses = evaluate(TextClassifier(), texts, labels, keys=keys, times=range(300), **options).predictions
    for key in KEYS:
        own = [i for i in range(300) if keys[i] == key]
        alone = evaluate(TextClassifier(), [texts[i] for i in own], [labels[i] for i in own], times=own, **options)
        assert alone.predictions == [guesses[i] for i in own]


def test_a_fleet_a_replay_in_parts_and_evaluate_on_a_fleet_agree():
    rows = traffic(300)
    keys, texts, labels = zip(*rows, strict=True)
    times, fleet = range(0, 18_000, 60), Fleet(TextClassifier())
    guesses = [answer.label for answer in serve(fleet, rows)]
    for model in TextClassifier(), Fleet(TextClassifier()):
        assert evaluate(model, texts, labels, keys=keys, times=times, delay=60 * DELAY).predictions == guesses
    replay = Replay(TextClassifier(), delay=60 * DELAY, timing="times", keyed=True)
    for start in range(0, 300, 50):
        part = slice(start, start + 50)
        replay.play(texts[part], labels[part], keys=keys[part], times=times[part])
        replay = loads(dumps(replay))
    live = quantab.snapshot._kinds.rebuild(replay.export_as_live())
    assert [dumps(live[key]) for key in KEYS] == [dumps(fleet[key]) for key in KEYS]


def test_one_keys_bar_is_not_anothers():
    fleet, streams = Fleet(TextClassifier()), {"rare": Stream(TextClassifier()), "even": Stream(TextClassifier())}
    rows = {"rare": topical(500, 2, weights=[50, 1]), "even": topical(500, 2, noise=0.3)}
    for i in range(500):
        for key, (texts, labels) in rows.items():
            assert fleet.predict(key, (key, i), texts[i]) == streams[key].predict(i, texts[i])
            fleet.label((key, i), labels[i])
            streams[key].label(i, labels[i])
    assert ["bar" in fleet[key]._export().state["fit"] for key in rows] == [True, False]
    assert dumps(loads(dumps(fleet))["rare"]) == dumps(streams["rare"].model)


@pytest.mark.parametrize("options", [{"max_keys": 2}, {"ttl": 500, "default_label": "topic0"}], ids=str)
def test_a_fleet_cut_at_every_event_continues_alike(options):
    rows = traffic(120)
    whole, cut = (Fleet(TextClassifier(history=25, refit_time=300), **options) for _ in range(2))
    for i in range(120):
        cut = loads(dumps(cut))
        assert serve(cut, rows, i, i + 1) == serve(whole, rows, i, i + 1)
    assert dumps(cut) == dumps(whole)


def test_a_save_in_slices_shows_the_moment_it_began(tmp_path):
    rows, fleet = traffic(300), Fleet(trained())
    serve(fleet, rows, 0, 150)
    expected, saving = dumps(fleet), quantab.snapshot._saving.begin(fleet, tmp_path / "fleet.qtab")
    del fleet["a"]
    serve(fleet, rows, 150, 200)
    fleet.set_template(TextClassifier())
    fleet.drop_class("topic1")
    saving.finish()
    assert (tmp_path / "fleet.qtab").read_bytes() == expected


def test_a_key_that_goes_takes_its_words_along():
    word = "".join(["un", "shared"])
    fleet = Fleet(TextClassifier(tokenizer=lambda text: [word] if text else []), max_keys=2, capacity=2)
    before = sys.getrefcount(word)
    for i, (key, text) in enumerate([("a", "it"), ("b", "it"), ("c", ""), ("a", "")]):
        assert fleet.classify(key, i, text) is None
        fleet.label(i, key)
        assert (sys.getrefcount(word) > before) == (i < 3)
    assert fleet["a"].top_words() == {"a": []}


def test_a_keys_model_is_a_copy():
    fleet = Fleet(trained())
    fleet.classify("a", 0, "")
    before, model = dumps(fleet), fleet["a"]
    assert dumps(model) == dumps(trained())
    model.update_many(*topical(50))
    assert dumps(fleet) == before


def test_a_new_template_starts_only_the_keys_to_come():
    fleet, template = Fleet(TextClassifier()), trained()
    fleet.classify("old", 0, "")
    fleet.set_template(template)
    template.update("t1_0", "later")
    assert [fleet.classify(key, key, "t1_0 t1_1") for key in ("old", "new")] == [None, "topic1"]
    assert dumps(fleet["new"]) == dumps(trained())
    for unlike in trained(penalty=1), TextClassifier(quantab.NearestMean()), quantab.AntiBayes(rate=0.1):
        with pytest.raises(ValueError, match="like the fleet's first, TextClassifier"):
            fleet.set_template(unlike)
    with pytest.raises(ValueError, match="like the fleet's first, AntiBayes"):
        Fleet(quantab.AntiBayes(rate=0.1)).set_template(template)


def test_a_class_is_dropped_from_every_key_and_the_template():
    fleet = Fleet(trained())
    serve(fleet, traffic(150))
    models = {key: fleet[key] for key in KEYS} | {"new": trained()}
    fleet.drop_class("topic1")
    fleet.classify("new", -1, "")
    for key, model in models.items():
        model.drop_class("topic1")
        assert dumps(loads(dumps(fleet))[key]) == dumps(model)


def test_the_users_tokenizer_serves_every_key():
    fleet = Fleet(TextClassifier(tokenizer=by_commas))
    for i in range(20):
        fleet.classify("a", i, ["New York,x", "?!,x"][i % 2])
        fleet.label(i, i % 2)
    loaded = loads(dumps(fleet))
    with pytest.raises(ValueError, match=r"fleet\.tokenizer"):
        loaded.classify("a", 20, "?!")
    loaded.tokenizer = by_commas
    for twin in loaded, copy.deepcopy(fleet), pickle.loads(pickle.dumps(fleet)):
        assert (twin.classify("a", 20, "?!"), twin["a"].classify("New York"), twin.tokenizer) == (1, 0, by_commas)
    with pytest.raises(AttributeError, match="tokenizer"):
        Fleet(quantab.AntiBayes()).tokenizer = by_commas


def test_keys_need_auto_refit():
    with pytest.raises(ValueError, match="needs auto_refit"):
        Fleet(TextClassifier(auto_refit=False))


def test_a_keys_refit_holds_nobody_up_and_ends_harmlessly_if_the_key_goes(hold_refits):
    fleet = Fleet(trained(2, refit_count=1), max_keys=1)
    started, proceed = hold_refits()
    fleet.classify("a", 0, "tsunami")
    thread = threading.Thread(target=fleet.label, args=(0, "topic0"))
    thread.start()
    assert started.wait(20)
    fleet.classify("b", 1, "")
    before = dumps(fleet)
    proceed.set()
    thread.join()
    assert dumps(fleet) == before
