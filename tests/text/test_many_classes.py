"""More than two classes."""

import csv
import gzip
import math
import random
from datetime import timedelta

import numpy as np
import pytest
from catalogue import by_stream
from made_up_texts import accuracy_of, text_of, topical

import quantab
from quantab import Fleet, SnapshotError, Stream, TextClassifier, dumps, evaluate, loads
from quantab.snapshot import _container
from quantab.text._fitting import Fitting

every_weighting = pytest.mark.parametrize("weighting", ["ridge", "keywords", "weighted"])


def trained(n=200, classes=4, **options):
    model = TextClassifier(**options)
    model.update_many(*topical(n, classes))
    return model


def state_of(model):
    return model._export().state


@every_weighting
@pytest.mark.parametrize("classes", [3, 12])
def test_twenty_labels_a_class_are_enough(weighting, classes):
    model = trained(20 * classes, classes, weighting=weighting)
    assert accuracy_of(model, classes) > 0.93
    for label, top in model.top_words(2).items():
        assert [word.split("_")[0] for word, _ in top] == [label.replace("topic", "t")] * 2


def test_each_class_has_the_weights_of_that_class_against_the_rest():
    texts, labels = topical(200, noise=0.2)
    model = TextClassifier(auto_refit=False)
    model.update_many(texts, labels)
    model.refit()
    for label, top in model.top_words(100).items():
        alone = TextClassifier(auto_refit=False)
        alone.update_many(texts, [other == label for other in labels])
        alone.refit()
        assert dict(top) == pytest.approx(dict(alone.top_words(100)[True]))


@pytest.mark.parametrize(("size", "classes", "slack"), [(1000, 5, 0), (1000, 7, 0), (3000, 7, 0.05)])
def test_weights_are_those_of_each_class_alone_and_nearly_so_in_a_long_history(size, classes, slack):
    texts, labels = topical(size, classes, noise=0.2)
    model = TextClassifier(auto_refit=False, max_words=20)
    model.update_many(texts, labels)
    model.refit()
    for label, top in model.top_words(5).items():
        alone = TextClassifier(auto_refit=False, max_words=20)
        alone.update_many(texts, [other == label for other in labels])
        alone.refit()
        assert dict(top) == pytest.approx(dict(alone.top_words(5)[True]), rel=slack, abs=0)


@every_weighting
def test_only_the_users_keywords_count(weighting):
    model = trained(weighting=weighting, keywords=["t0_0", "t1_0", "t2_0"])
    assert {label: [word for word, _ in top] for label, top in model.top_words().items()} == {
        "topic0": ["t0_0"], "topic1": ["t1_0"], "topic2": ["t2_0"], "topic3": [],
    }  # fmt: skip
    assert model.classify_many(["t0_0 t1_1", "t2_0"]) == ["topic0", "topic2"]


@every_weighting
def test_probabilities_are_about_as_sure_as_the_guesses_are_right(weighting):
    model = TextClassifier(weighting=weighting)
    model.update_many(*topical(1500, noise=0.3))
    texts, labels = topical(1000, seed=1, noise=0.3)
    chances, guesses = [model.probabilities(text) for text in texts], model.classify_many(texts)
    assert [max(each, key=each.get) for each in chances] == guesses
    assert [sum(each.values()) for each in chances] == pytest.approx([1] * 1000)
    right = np.mean(np.array(guesses) == labels)
    assert np.mean([max(each.values()) for each in chances]) == pytest.approx(right, abs=0.06)


def test_the_score_is_positive_for_the_first_class():
    model, (texts, labels) = trained(), topical(50, seed=1)
    assert [model.score(text) > 0 for text in texts] == [label == model.classes[0] for label in labels]


@pytest.mark.parametrize("self_train", [False, True])
@pytest.mark.parametrize("scalar", [None, quantab.AutoClassifier(), quantab.ConceptPool(batch_size=20)], ids=repr)
def test_single_calls_batches_streams_and_evaluate_agree(scalar, self_train):
    texts, labels = topical(100, noise=0.3)
    single, batch, streamed, replayed = (TextClassifier(scalar, refit_count=7) for _ in range(4))
    guesses, chances = [], []
    for text, label in zip(texts, labels, strict=True):
        guesses.append(single.classify(text))
        chances.append(single.probabilities(text))
        single.update(text, label)
    batch.update_many(texts, labels)
    stream, report = Stream(streamed, self_train=self_train), evaluate(replayed, texts, labels, probabilities=True)
    assert by_stream(stream, texts, labels, 1)[20:] == guesses[20:]
    assert report.predictions == guesses
    stream.label(99, labels[99])
    assert dumps(single) == dumps(batch) == dumps(streamed) == dumps(replayed)
    stream.classify("again", "t1_0")
    assert stream.predict("again", "t1_0") == (single.classify("t1_0"), single.probabilities("t1_0"))


def test_a_class_that_appears_late_is_learned_at_once():
    model, rng = trained(1000, 2), random.Random(0)
    for _ in range(6):
        model.update(text_of(2, rng), "topic2")
    assert accuracy_of(model, 3) > 0.9


def test_a_class_that_no_refit_has_met_is_never_the_guess():
    model = trained(classes=2, auto_refit=False)
    model.refit()
    model.update("t2_0 t2_1", "topic2")
    assert accuracy_of(model, 2) == 1
    assert 0 < model.probabilities("t2_0")["topic2"] < 1e-6
    assert model.top_words()["topic2"] == []


def test_a_class_that_only_a_correction_brought_takes_no_others_texts():
    stream = Stream(trained(classes=2))
    stream.classify(0, "t0_0")
    stream.label(0, "topic0")
    stream.relabel(0, "corrected")
    assert accuracy_of(stream.model, 2) == 1
    stream.model.update_many(*topical(150, 2, seed=1))
    assert accuracy_of(loads(dumps(stream)).model, 2) == 1


@every_weighting
def test_a_rare_class_is_found_without_false_alarms(weighting):
    texts, labels = topical(5000, weights=[100, 60, 40, 1])
    guesses = evaluate(TextClassifier(weighting=weighting, refit_count=500), texts, labels).predictions
    said, true = (np.array(each[2000:]) == "topic3" for each in (guesses, labels))
    assert (said & true).sum() >= 0.8 * max(said.sum(), true.sum()) > 5


def test_classes_that_stay_away_are_not_forgotten():
    model = trained(history=500)
    model.update_many(*topical(4000, weights=[1, 1, 0, 0]))
    assert accuracy_of(model) > 0.95


def test_the_oldest_text_goes_that_is_not_of_a_scarce_class():
    rng, model, kept = random.Random(0), TextClassifier(history=75, auto_refit=False), []
    for i in range(1500):
        k = rng.choices(range(4), [40, 1, i // 300 % 2 * 30, 1 if i < 700 else 0])[0]
        model.update(str(i), k)
        kept.append((str(i), k))
        counts = np.bincount([k for _, k in kept])
        if len(kept) > 75:
            kept.remove(next(text for text in kept if counts[text[1]] > 3))
        model = loads(dumps(model)) if i % 97 == 0 else model
        assert [words[0] for words, _ in model._history.examples()] == [word for word, _ in kept]


def test_an_old_model_follows_a_change_and_stays_its_size():
    model, sizes = TextClassifier(history=300), []
    for seed in range(4):
        texts, labels = topical(2000, seed=seed)
        model.update_many(
            [f"{text} once{seed}_{i:04}" for i, text in enumerate(texts)], labels[::-1] if seed < 3 else labels
        )
        sizes.append(len(dumps(model)))
    assert accuracy_of(model) > 0.95
    assert max(sizes) < 1.1 * min(sizes)


def test_a_class_for_each_text_costs_bounded_work_and_memory(monkeypatch):
    fitted, against_rest = [], Fitting.against_rest
    monkeypatch.setattr(Fitting, "against_rest", lambda *given: fitted.append(0) or against_rest(*given))
    model = TextClassifier(history=100, refit_count=1)
    model.update_many([f"a{i} b{i} c{i}" for i in range(300)], range(300))
    assert len(fitted) < 5 * 300
    assert sum(len(scorer.weights) for scorer in model._memory.fit.scorers) <= 50 * 100
    assert model.classify("a220 b220") == 220


@every_weighting
@pytest.mark.parametrize("place", [0, 1, 100])
def test_a_misspelt_label_does_no_harm_before_or_after_it_is_dropped(weighting, place):
    texts, labels = topical(400, 2)
    labels[place] = "typo"
    stream = Stream(TextClassifier(weighting=weighting))
    by_stream(stream, texts, labels, 30)
    assert accuracy_of(stream.model, 2) > 0.97
    stream.drop_class("typo")
    stream = loads(dumps(stream))
    for i in range(370, 400):
        assert accuracy_of(stream.model, 2) > 0.97
        stream.label(i, labels[i])
    assert ("scorers" in state_of(stream.model)["fit"]) == (place < 2)


def test_dropping_classes_one_by_one_leaves_the_others():
    model, (texts, labels) = trained(), topical(100, seed=1)
    for label in model.classes[1], model.classes[0], model.classes[3]:
        model.drop_class(label)
        assert label.replace("topic", "t").encode() not in bytes(state_of(model)["history"]["examples"])
        left = [i for i in range(100) if labels[i] in model.classes]
        assert loads(dumps(model)).classify_many([texts[i] for i in left]) == [labels[i] for i in left]
    model.update_many(*topical(200, 2))
    assert accuracy_of(model, 2) > 0.97


def test_a_stream_cut_at_every_event_continues_alike():
    texts, labels = topical(150, 5, noise=0.3)
    whole, cut = (Stream(TextClassifier(history=40, half_life_time=900), self_train=True) for _ in range(2))
    for i, text in enumerate(texts):
        cut = loads(dumps(cut))
        assert cut.predict(i, text, 200 * i) == whole.predict(i, text, 200 * i)
        for stream in cut, whole:
            stream.label(i - 5, labels[i - 5])
            if i % 40 == 39:
                stream.drop_class(stream.model.classes[i // 40])
        assert dumps(cut) == dumps(whole)


def test_an_altered_fleet_is_refused_or_works():
    fleet, (texts, labels), rng = Fleet(TextClassifier(history=5, max_words=2)), topical(12, 3), random.Random(0)
    for i, text in enumerate(texts):
        fleet.classify("key", i, text[:4], i)
        fleet.label(i - 2, labels[i - 2])
    document, refused = _container.read(memoryview(dumps(fleet))), 0
    cells = bytes(document["state"]["cells"])
    for place in range(len(cells)):
        value = rng.choice([0, 1, 2, 3, 5, 6, 9, 0x7F, 0xFF])
        document["state"]["cells"] = cells[:place] + bytes([value]) + cells[place + 1 :]
        try:
            loaded = loads(b"".join(_container.write(document, bytes)))
        except SnapshotError:
            refused += 1
            continue
        for key in list(loaded):
            for i in 10, 11, 12:
                assert math.isclose(sum(loaded.predict(key, i, "t0_0", 99).probabilities.values()), 1)
                loaded.label(i, labels[i - 10])
        loads(dumps(loaded))
    assert len(cells) / 2 < refused < len(cells)


def test_the_tweets_of_two_crises_at_once(data):
    rows = []
    for crisis in "boston", "west_texas":
        with gzip.open(data / f"tweets_{crisis}.csv.gz", "rt", encoding="utf-8", newline="") as file:
            rows += [(time, text, crisis * (label == "on-topic")) for time, text, label in list(csv.reader(file))[1:]]
    times, texts, labels = zip(*sorted(rows)[::3], strict=True)
    report = evaluate(TextClassifier(), texts, labels, times=np.array(times, "M8[s]"), delay=timedelta(hours=1))
    assert np.mean((np.array(report.predictions) == labels)[len(labels) // 5 :]) > 0.87
