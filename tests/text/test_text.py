import copy
import csv
import gzip
import math
import os
import pickle
import random
import subprocess
import sys
import threading
from datetime import datetime, timedelta

import numpy as np
import pytest
from catalogue import by_stream

import quantab
from quantab import Stream, TextClassifier, _core, dumps, evaluate, loads
from quantab.evaluation._replay import Replay
from quantab.snapshot import _container
from quantab.text import _corpus, _tokenizing, _weighting
from quantab.text._words import split_words

TOPICS = {"crisis": ["flood", "rescue", "storm", "bølge", "help"], "other": ["lunch", "music", "game", "kaffe", "lol"]}
FILLERS = ["the", "a", "today", "we", "in", *(f"w{i}" for i in range(40))]
every_weighting = pytest.mark.parametrize("weighting", ["ridge", "keywords", "weighted"])


def sample(n, seed=0, noise=0.0):
    rng = random.Random(seed)
    labels = rng.choices(list(TOPICS), k=n)
    topics = [rng.choice(list(TOPICS)) if rng.random() < noise else label for label in labels]
    return [" ".join(rng.sample(TOPICS[topic], 2) + rng.sample(FILLERS, 3)) for topic in topics], labels


def trained(n=60, **options):
    model = TextClassifier(**options)
    model.update_many(*sample(n))
    return model


def accuracy(model):
    texts, labels = sample(200, seed=99)
    return np.mean(np.array(model.classify_many(texts)) == labels)


def weights_of(model):
    first, second = model.top_words(10_000).values()
    return dict(first) | {word: -weight for word, weight in second}


def by_commas(text):
    return text.split(",")


# Words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Flood, FLOOD! #oslo_22 can't", ["flood", "flood", "oslo_22", "can", "t"]),
        ("Blåbær på UTØYA", ["blåbær", "på", "utøya"]),
        ("pa\u030a Straße \uff21\uff22", ["på", "strasse", "ab"]),
        ("\ufeffred\xadning\u200bnå", ["redning", "nå"]),
        ("ПОЖАР город", ["пожар", "город"]),
        ("भूकंप आया", ["भूकंप", "आया"]),
        ("زِلْزَال قوي", ["زِلْزَال", "قوي"]),
        ("지진 발생", ["지진", "발생"]),
        ("大地震M7", ["大地", "地震", "m7", "大", "地", "震"]),
        ("hjelp🙏🙏 ❤\ufe0f", ["hjelp", "🙏", "🙏", "❤"]),
        ("a\ud800b\0c", ["a", "b", "c"]),
        ("", []),
    ],
    ids=ascii,
)
def test_the_default_tokenizer(text, words):
    assert split_words(text) == words


def test_ascii_words_are_the_same_beside_other_letters():
    text = "".join(f"Q{chr(code)}z " for code in range(128))
    assert split_words(text + "ø") == [*split_words(text), "ø"]


@pytest.mark.parametrize(
    ("alarm", "calm", "new_alarm", "new_calm"),
    [
        ("東京で地震があった", "今日はラーメンを食べる", "また地震", "ラーメンが好き"),
        ("น้ำท่วมบ้าน", "กินข้าวเย็น", "ที่นี่น้ำท่วม", "ไปกินข้าว"),
    ],
    ids=["Japanese", "Thai"],
)
def test_scripts_without_spaces_are_learned(alarm, calm, new_alarm, new_calm):
    model = TextClassifier()
    model.update_many([alarm, calm] * 10, [1, 0] * 10)
    assert model.classify_many([new_alarm, new_calm]) == [1, 0]


# Weights


def information_gain(has, first):
    def entropy(side):
        return -sum(p * math.log2(p) for p in (side.mean(), 1 - side.mean()) if p) if len(side) else 0

    return entropy(first) - has.mean() * entropy(first[has]) - (~has).mean() * entropy(first[~has])


def test_ridge_solves_the_faded_least_squares():
    texts, labels = sample(150, noise=0.3)
    model = TextClassifier(half_life=80, half_life_time=timedelta(hours=1), penalty=2, auto_refit=False)
    for i, (text, label) in enumerate(zip(texts, labels, strict=True)):
        model.update(text, label, time=60 * i)
    model.refit()
    weights = weights_of(model)
    X = np.array([[word in text.split() for word in weights] + [1] for text in texts], float)
    ages = np.arange(150)[::-1]
    faded = X.T * 0.5 ** (ages / 80 + ages / 60)
    exact = np.linalg.solve(faded @ X + 2 * np.eye(X.shape[1]), faded @ np.where(np.array(labels) == labels[0], 1, -1))
    assert len(weights) == 55
    assert [*weights.values(), model.score("")] == pytest.approx(exact, abs=1e-3)
    assert [model.score(text) for text in texts] == pytest.approx(X @ exact, abs=2e-3)


@pytest.mark.parametrize("weighting", ["keywords", "weighted"])
def test_keywords_are_the_words_of_highest_gain(weighting):
    texts, labels = sample(200, noise=0.3)
    model = TextClassifier(weighting=weighting, max_words=10, half_life=None)
    model.update_many(texts, labels)
    model.refit()
    first = np.array(labels) == labels[0]
    expected = {}
    for label, words in TOPICS.items():
        for word in words:
            gain = information_gain(np.array([word in text.split() for text in texts]), first)
            expected[word] = (1 if label == labels[0] else -1) * (gain if weighting == "weighted" else 1)
    assert weights_of(model) == pytest.approx(expected)


@every_weighting
def test_only_the_users_keywords_count(weighting):
    model = trained(weighting=weighting, keywords={"Flood", "#BØLGE", "music lunch", "unseen"})
    assert {label: {word for word, _ in top} for label, top in model.top_words().items()} == {
        "crisis": {"flood", "bølge"},
        "other": {"music", "lunch"},
    }
    assert model.classify_many(["flood game", "music storm"]) == ["crisis", "other"]


@pytest.mark.parametrize("most", [1, 7, 150, 1000])
def test_words_are_ranked_by_gain_and_then_by_appearance(most):
    rng, history = np.random.default_rng(most), _core.Corpus(50, 10_000)
    for _ in range(200):
        history.add(tuple(f"w{n}" for n in rng.choice(400, 8, replace=False)), 0)
    vocabulary, texts, *_ = history.tabulate()
    levels = [0, 1e-13, 1e-12, 1e-7, 1e-7 + 1e-15, 0.01, 0.0100001, 1, *rng.random(40) ** 9]
    gains = {word: np.float64(rng.choice(levels)) for words, _ in history.examples() for word in words}
    ranked = texts.highest(np.array([gains.get(word, 0.0) for word in vocabulary]), most)
    expected = sorted((word for word in gains if gains[word].round(12)), key=lambda word: -gains[word].round(12))
    assert [vocabulary[column] for column in ranked] == expected[:most]


def test_top_words_come_heaviest_first():
    assert TextClassifier().top_words() == {}
    for label, top in trained(300).top_words(5).items():
        words, weights = zip(*top, strict=True)
        assert set(words) == set(TOPICS[label])
        assert list(weights) == sorted(weights, reverse=True)


@every_weighting
@pytest.mark.parametrize("seed", range(5))
def test_a_few_dozen_labels_are_enough(weighting, seed):
    texts, labels = sample(48, seed)
    model = TextClassifier(weighting=weighting)
    assert (model.classify("flood"), model.probabilities("flood"), model.classes) == (None, {}, ())
    evaluate(model, texts, labels, times=np.arange(48), delay=1)
    assert accuracy(model) > 0.85


def test_labels_for_texts_that_all_came_before_any_weights():
    model = TextClassifier()
    evaluate(model, *sample(100), delay=1000)
    assert accuracy(model) > 0.95


def test_a_class_that_appears_late_is_learned_at_once():
    texts, labels = sample(1200)
    model = TextClassifier()
    calm = [text for text, label in zip(texts, labels, strict=True) if label == "other"]
    evaluate(model, calm + texts[:60], ["other"] * len(calm) + labels[:60], times=np.zeros(len(calm) + 60), delay=0)
    assert accuracy(model) > 0.9


def test_old_texts_fade():
    texts, labels = sample(600)
    model = TextClassifier(half_life=30, refit_count=20)
    model.update_many(texts, ["crisis" if label == "other" else "other" for label in labels[:400]] + labels[400:])
    assert {word for word, _ in model.top_words(5)["crisis"]} == set(TOPICS["crisis"])


def test_repeating_a_word_adds_nothing():
    model = trained()
    assert model.score("flood " * 1000) == model.score("flood")


def test_empty_texts_are_ordinary():
    model = TextClassifier()
    model.update_many(["", "  ", "", "!"], [0, 1, 0, 1])
    model.update_many(["", "word"] * 20, [0, 1] * 20)
    assert model.classify_many(["", "word"]) == [0, 1]
    assert sum(model.probabilities("").values()) == pytest.approx(1)


def test_history_and_vocabulary_are_bounded(monkeypatch):
    monkeypatch.setattr(_corpus, "MAX_HISTORY_CHARACTERS", 5000)
    model, sizes = TextClassifier(history=50, max_words=20), []
    for start in range(1000, 2000, 200):
        model.update_many([f"a{i} b{i}" for i in range(start, start + 200)], [0, 1] * 100)
        sizes.append(len(dumps(model)))
    assert max(sizes) < min(sizes) + 50
    model.update_many(["x" * 1000] * 20, [0, 1] * 10)
    assert len(dumps(model)) < 8000


def test_the_hash_seed_changes_nothing():
    script = """if True:
        import sys, quantab
        def words(text): return set(text.split())
        for options in {}, {"tokenizer": words, "keywords": {f"w{i}" for i in range(9)}}:
            model = quantab.TextClassifier(max_words=5, **options)
            model.update_many([f"w{i % 7} w{i % 11} w{i % 4}" for i in range(60)], ["a", "b"] * 30)
            sys.stdout.buffer.write(quantab.dumps(model))
    """
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(outputs) == 1


# When it refits


def refits_at(model, times):
    """The rows whose label changed the weights."""
    rows = []
    for row, (text, label, time) in enumerate(zip(*sample(len(times), 1, noise=0.3), times, strict=True)):
        before = model.top_words()
        model.update(text, label, time)
        rows += [row] * (model.top_words() != before)
    return rows


def settled(time, **options):
    model = TextClassifier(**options)
    evaluate(model, *sample(900), **({} if time is None else {"times": [time] * 900}))
    model.update("flood", "crisis", time)
    model.refit()
    return model


def test_weights_refresh_by_count_without_times():
    assert refits_at(settled(None, refit_count=40), [None] * 130) == [39, 79, 119]


def test_weights_refresh_by_stream_time():
    start = datetime(2011, 7, 22)
    times = [start + timedelta(minutes=i + 1) for i in range(100)]
    assert refits_at(settled(start, refit_count=5), times) == [29, 59, 89]


def test_one_wild_time_neither_stops_refits_nor_fades_the_rest():
    model = settled(0, half_life_time=36_000)
    times = [60.0 * (i + 1) for i in range(130)]
    times[10] = 1e300
    assert refits_at(model, times) == [10, 69, 99, 129]
    assert accuracy(model) > 0.95


def test_only_refit_changes_the_weights_without_auto_refit():
    model = TextClassifier(auto_refit=False)
    model.refit()
    assert not model.refit_due
    model.update_many(*sample(60))
    assert model.refit_due
    assert model.score("flood") == 0
    model.refit()
    assert not model.refit_due
    assert accuracy(model) > 0.95


def test_classify_changes_nothing_and_never_refits(monkeypatch):
    model = trained()
    before = dumps(model)
    monkeypatch.setattr(_weighting, "weigh", None)
    for ask in (model.classify, model.probabilities, model.score):
        ask("flood and a new word")
    model.classify_many(["another"])
    assert dumps(model) == before
    stream = Stream(model)
    assert {stream.classify(i, "flood storm", time=1e6 * i) for i in range(300)} == {"crisis"}


@pytest.mark.parametrize("auto_refit", [True, False])
def test_a_refit_holds_nobody_up(hold_refits, auto_refit):
    stream = Stream(trained(refit_count=1, auto_refit=auto_refit))
    started, proceed = hold_refits()
    stream.classify(0, "tsunami")
    thread = threading.Thread(target=lambda: (stream.label(0, "crisis"), auto_refit or stream.model.refit()))
    thread.start()
    assert started.wait(20)
    stream.classify(1, "flood")
    stream.label(1, "crisis")
    assert "tsunami" not in weights_of(loads(dumps(stream)).model)
    proceed.set()
    thread.join()
    assert "tsunami" in weights_of(stream.model)
    assert stream.model.refit_due  # for the label that came meanwhile


class Picky(TextClassifier):
    def _learn(self, wording, label):
        if label == "third":
            raise ValueError("one class too many")
        super()._learn(wording, label)


def test_threads_lose_nothing():
    stream = Stream(Picky(refit_count=10))
    texts, labels = sample(150)
    done = []

    def serve(name):
        for i, (text, label) in enumerate(zip(texts, labels, strict=True)):
            stream.classify((name, i), text)
            stream.label((name, i), label)
        done.append(name)

    def meddle():
        for _ in range(10):
            stream.model.refit()
            stream.model.update_many(texts[:5], labels[:5])
            with pytest.raises(ValueError, match="too many"):
                stream.model.update_many(["ghost", "ghost"], ["crisis", "third"])
            loads(dumps(stream))
        done.append("meddle")

    stream.model.update_many(["flood", "lunch"], ["crisis", "other"])
    threads = [threading.Thread(target=serve, args=(name,)) for name in "abc"] + [threading.Thread(target=meddle)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert len(done) == 4
    assert stream.stats.correct + stream.stats.wrong == 450
    assert len(stream.model._history) == 502
    assert b"ghost" not in dumps(stream)


# Every path agrees


@pytest.mark.parametrize(
    ("weighting", "scalar"),
    [
        ("ridge", None),
        ("keywords", quantab.NearestMean()),
        ("weighted", quantab.AntiBayes(method="mdumiqe", shift=30)),
        ("ridge", quantab.AutoClassifier()),
        ("keywords", quantab.NaiveBayes()),
        ("ridge", quantab.ConceptPool(batch_size=20)),
    ],
)
def test_single_calls_batches_streams_and_evaluate_agree(weighting, scalar):
    texts, labels = sample(100, noise=0.3)
    single, batch, streamed, replayed = (TextClassifier(scalar, weighting=weighting, refit_count=7) for _ in range(4))
    guesses = []
    for text, label in zip(texts, labels, strict=True):
        guesses.append(single.classify(text))
        single.update(text, label)
    batch.update_many(np.array(texts), labels)
    stream = Stream(streamed)
    assert by_stream(stream, texts, labels, 1) == guesses == evaluate(replayed, texts, labels).predictions
    stream.label(99, labels[99])
    assert dumps(single) == dumps(batch) == dumps(streamed) == dumps(replayed)
    assert single.classify_many(texts) == [single.classify(text) for text in texts]
    assert scalar is None or scalar.classes == ()


@pytest.mark.parametrize("self_train", [False, True])
def test_a_stream_and_evaluate_agree_on_late_labels_in_any_order(self_train):
    texts, labels = sample(200, noise=0.3)
    rng = random.Random(0)
    times = [datetime(2013, 4, 17) + timedelta(seconds=200 * i + rng.random()) for i in range(200)]
    arrivals = [time + timedelta(hours=rng.uniform(0.1, 2)) for time in times]
    labels[::9] = [None] * len(labels[::9])
    stream, model = Stream(TextClassifier(), self_train=self_train), TextClassifier()
    guesses = []
    for _, is_text, i in sorted(
        [(at, k == 0, i) for k, ats in enumerate([times, arrivals]) for i, at in enumerate(ats)]
    ):
        if is_text:
            guesses.append(stream.classify(i, texts[i], times[i]))
        elif labels[i]:
            stream.label(i, labels[i])
    report = evaluate(model, texts, labels, times=times, label_times=arrivals, self_train=self_train)
    assert report.predictions == guesses
    assert dumps(model) == dumps(stream.model)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_null_in_a_series_is_an_empty_text(library):
    series = pytest.importorskip(library).Series
    model, twin = TextClassifier(), TextClassifier()
    model.update_many(series(["flood", None, "lunch"]), series([1, 0, 0]))
    twin.update_many(["flood", "", "lunch"], [1, 0, 0])
    assert dumps(model) == dumps(twin)


def test_a_stream_lets_go_of_texts():
    word = "".join(["un", "shared"])
    stream = Stream(TextClassifier(tokenizer=lambda text: [word], history=2), capacity=3)
    before = sys.getrefcount(word)
    for i in range(50):
        stream.classify(i, "")
        if i % 2:
            stream.label(i, "a")
    assert sys.getrefcount(word) == before + 3  # one pending, and the history's entry with its key
    del stream
    assert sys.getrefcount(word) == before


def test_a_word_goes_with_the_last_text_that_has_it():
    word = "".join(["un", "shared"])
    model = TextClassifier(tokenizer=lambda text: [word] if text else ["other"], history=2)
    before, held = sys.getrefcount(word), []
    for text in ["it", "it", "", "", "it"]:
        model.update(text, "a")
        held.append(sys.getrefcount(word) > before)
    assert held == [True, True, True, False, True]


def test_a_burst_of_long_texts_leaves_no_trace():
    burst, calm = TextClassifier(history=60), TextClassifier(history=60)
    burst.update_many([" ".join(f"x{i}_{j}" for j in range(100)) for i in range(60)], ["crisis", "other"] * 30)
    calm.update_many(["", ""], ["crisis", "other"])
    for model in burst, calm:
        model.update_many(*sample(200))
        model.refit()
    assert burst.top_words(100) == calm.top_words(100)
    assert len(burst._history.tabulate()[0]) < 400


def test_texts_that_come_during_a_refit_do_not_rename_its_words(monkeypatch):
    model, twin, weigh = trained(history=20, auto_refit=False), trained(history=20, auto_refit=False), _weighting.weigh
    twin.refit()

    def overtaken(*arguments, **options):
        for i in range(40):
            model.update(f"new{i}", model.classes[i % 2])
        return weigh(*arguments, **options)

    monkeypatch.setattr(_weighting, "weigh", overtaken)
    model.refit()
    assert model.top_words(100) == twin.top_words(100)


@pytest.mark.parametrize("size", [0, 5, 64, 65, 300])
def test_distinct_words_keep_their_order(size):
    words = [f"w{n}" for n in random.Random(size).choices(range(size), k=size)]
    assert _core.distinct_words(words) == tuple(dict.fromkeys(words))


def test_ascii_is_split_as_it_is_beside_other_letters():
    rng = random.Random(0)
    for size in range(300):
        text = "".join(map(chr, rng.choices(range(128), k=size)))
        assert [*split_words(text), "ø"] == split_words(f"{text} ø")


def test_a_word_keeps_one_column_while_others_come_and_go():
    rng, history, texts = random.Random(0), _core.Corpus(40, 10_000), []
    for step in range(3000):
        texts.append(tuple(f"{'wø語'[n % 3]}{n}" for n in rng.sample(range(8 + step // 10), rng.randrange(8))))
        history.add(texts[-1], 0)
        held = [word for word in history.tabulate()[0] if word is not None]
        assert sorted(held) == sorted({word for text in texts[-40:] for word in text})
    assert [words for words, _ in history.examples()] == texts[-40:]


def test_weights_depend_only_on_the_texts_in_the_history():
    """Most of these words tie in gain, and then the one that appears first among the texts still held wins."""
    texts, labels = [f"w{i % 23} w{i % 7}" for i in range(100)], [0, 1] * 50
    long, short = (TextClassifier(history=20, max_words=8, half_life=None, auto_refit=False) for _ in range(2))
    for model, start in (long, 0), (short, 80):
        model.update_many(texts[start:], labels[start:])
        model.refit()
    assert long.top_words() == short.top_words()
    assert weights_of(long).keys() == {"w11", "w12", "w13", "w14", "w15", "w16", "w17", "w18"}


# Refusals


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda s: s.model.update("flood", None), TypeError, "label must be"),
        (lambda s: s.model.update("flood", "other", math.nan), ValueError, "time must be finite"),
        (lambda s: s.model.update(b"flood", "other"), TypeError, "x must be a str, got b'flood'"),
        (lambda s: s.model.classify(None), TypeError, "x must be a str"),
        (lambda s: s.classify(1, 4.5), TypeError, "x must be a str"),
        (lambda s: s.classify(1, "x" * 100_001), ValueError, "100,001 characters, and the limit is 100,000"),
        (lambda s: s.model.update_many(["a", 1], ["other"] * 2), TypeError, "row 1: x must be a str"),
        (lambda s: s.model.update_many(["a"], ["other"] * 2), ValueError, "X has 1 rows, but labels has 2"),
        (lambda s: s.model.classify_many("flood"), TypeError, "one item a row"),
        (lambda s: evaluate(s.model, ["a", None], ["other"] * 2), TypeError, "row 1"),
        (lambda s: evaluate(s.model, ["a"], ["other"] * 2, times=[1, 2]), ValueError, "X has 1 rows"),
        (lambda s: s.model.__init__(), TypeError, "twice"),
        (lambda s: setattr(s.model, "tokenizer", by_commas), ValueError, "default tokenizer"),
    ],
)
def test_a_refused_call_changes_nothing(call, error, message):
    stream = Stream(trained())
    stream.classify(0, "flood")
    before = dumps(stream)
    with pytest.raises(error, match=message):
        call(stream)
    assert dumps(stream) == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.model.update("flood", "new"), "'new' would be one class too many: the limit is 4,096"),
        (lambda s: s.label(0, "new"), "one class too many"),
        (lambda s: s.model.update_many(["a"] * 200, [7] * 199 + ["new"]), "row 199: label 'new'"),
        (lambda s: evaluate(s.model, ["a"] * 200, [7] * 199 + ["new"]), "one class too many"),
    ],
)
def test_a_class_past_the_limit_changes_nothing(call, message):
    full = quantab.NearestMean()
    full.update_many([0] * 4096, range(4096))
    stream = Stream(TextClassifier(full))
    stream.classify(0, "flood")
    before = dumps(stream)
    with pytest.raises(ValueError, match=message):
        call(stream)
    assert dumps(stream) == before


@pytest.mark.parametrize("learn", [TextClassifier.update_many, evaluate])
def test_a_score_below_the_shift_undoes_the_batch(learn):
    model = TextClassifier(quantab.AntiBayes(method="dumiqe"))
    before = dumps(model)
    with pytest.raises(ValueError, match=r"row 0: .*raise shift"):
        learn(model, *sample(10))
    assert dumps(model) == before


def test_a_label_below_the_shift_leaves_its_event_pending():
    stream = Stream(TextClassifier(quantab.AntiBayes(method="mdumiqe")))
    stream.classify(0, "flood")
    before = dumps(stream)
    with pytest.raises(ValueError, match="raise shift"):
        stream.label(0, "crisis")
    assert dumps(stream) == before


@pytest.mark.parametrize("learn", [TextClassifier.update_many, evaluate])
def test_an_interrupted_batch_is_undone(monkeypatch, learn):
    model, twin, weigh = trained(), trained(), _weighting.weigh

    def interrupted(vocabulary, texts, first, fade, **options):
        if len(first) > 150:
            raise KeyboardInterrupt
        return weigh(vocabulary, texts, first, fade, **options)

    with monkeypatch.context() as patch:
        patch.setattr(_weighting, "weigh", interrupted)
        with pytest.raises(KeyboardInterrupt):
            learn(model, *sample(200))
    assert dumps(model) == dumps(twin)
    for each in (model, twin):
        each.update_many(*sample(50))
    assert dumps(model) == dumps(twin)


@pytest.mark.parametrize(
    "options",
    [
        {"model": quantab.AntiBayes},
        {"model": TextClassifier()},
        {"model": quantab.NaiveBayes("bernoulli")},
        {"weighting": "lasso"},
        {"keywords": "flood"},
        {"keywords": {"flood": 1}},
        {"keywords": []},
        {"keywords": [1]},
        {"tokenizer": r"\w+"},
        {"max_words": 0},
        {"penalty": 0},
        {"penalty": math.nan},
        {"history": 10**9},
        {"half_life": timedelta(hours=1)},
        {"half_life_time": -1},
        {"refit_time": "30min"},
        {"refit_count": 1.5},
        {"auto_refit": "no"},
    ],
    ids=lambda options: next(iter(options)),
)
def test_a_bad_parameter_is_named(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        TextClassifier(**options)


@pytest.mark.parametrize("name", sorted({*TextClassifier()._parameters(), "refit_due", "typo"} - {"tokenizer"}))
def test_a_parameter_cannot_be_assigned(name):
    with pytest.raises(AttributeError, match=name):
        setattr(TextClassifier(), name, False)


def test_a_keyword_that_cannot_match_is_refused():
    with pytest.raises(ValueError, match="'!!' has no word"):
        TextClassifier(keywords=["flood", "!!"])


@pytest.mark.parametrize("tokenizer", [str.lower, len, lambda text: [1], lambda text: iter(lambda: text, None)])
def test_a_tokenizer_must_give_a_few_strings(monkeypatch, tokenizer):
    monkeypatch.setattr(_tokenizing, "_MAX_TOKEN_CHARACTERS", 100)
    with pytest.raises((TypeError, ValueError), match="tokenizer"):
        TextClassifier(tokenizer=tokenizer).update("flood", 1)


# Snapshots


@pytest.mark.parametrize("timed", [False, True])
def test_a_stream_cut_at_every_event_continues_alike(timed):
    texts, labels = sample(120, noise=0.3)
    texts[3:5] = ["$kind $bytes \ud800", ""]
    options = {"history": 70, "refit_count": 6, "refit_time": 250, "half_life_time": 5000, "tokenizer": str.split}
    whole, cut = (Stream(TextClassifier(**options), capacity=9, self_train=timed) for _ in range(2))
    for i, text in enumerate(texts):
        cut = loads(dumps(cut))
        cut.model.tokenizer = str.split
        time = 60 * i if timed else None
        assert cut.classify(i, text, time) == whole.classify(i, text, time)
        assert cut.label(i - 5, labels[i - 5]) == whole.label(i - 5, labels[i - 5])
        assert dumps(cut) == dumps(whole)


def test_a_replay_resumes_with_its_texts_still_due():
    texts, labels = sample(120, noise=0.3)
    replay, model = Replay(TextClassifier(), delay=10), TextClassifier()
    for start in range(0, 120, 15):
        replay.play(texts[start : start + 15], labels[start : start + 15])
        replay = loads(dumps(replay))
    replay.finish()
    evaluate(model, texts, labels, delay=10)
    assert dumps(replay.model) == dumps(model)


def test_a_snapshot_asks_for_the_users_tokenizer():
    model = TextClassifier(tokenizer=by_commas, keywords=["New York", "?!"])
    model.update_many(["New York,x", "?!,x"] * 10, [1, 0] * 10)
    loaded = loads(dumps(model))
    assert loaded.top_words() == model.top_words()
    assert dumps(loaded) == dumps(model)
    assert _container.read(memoryview(dumps(model)))["parameters"]["tokenizer"]["$kind"] == "MissingTokenizer"
    with pytest.raises(ValueError, match=r"model\.tokenizer = "):
        loaded.classify("New York")
    loaded.tokenizer = by_commas
    assert loaded.classify_many(["New York", "?!"]) == [1, 0]


class Named(TextClassifier):
    pass


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda obj: pickle.loads(pickle.dumps(obj))])
@pytest.mark.parametrize("tokenizer", [None, by_commas])
def test_pickle_and_copy_keep_the_tokenizer(clone, tokenizer):
    model = Named(tokenizer=tokenizer)
    model.name = "mine"
    plain = trained(tokenizer=tokenizer)
    for original, twin in (model, clone(model)), (plain, clone(plain)), (plain, clone(Stream(plain)).model):
        before = dumps(original)
        assert (type(twin), twin.tokenizer, dumps(twin)) == (type(original), tokenizer, before)
        twin.update("flood", "crisis")
        assert dumps(original) == before
    assert clone(model).name == "mine"


def alterations(node):
    """The document with one value replaced, for each value and many wrong ones."""
    yield from [None, True, -1, 0, 2**70, 1e308, "x", [], {}, b""]
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            for value in alterations(node[key]):
                changed = copy.copy(node)
                changed[key] = value
                yield changed
    elif isinstance(node, memoryview) and len(node):
        rng = random.Random(0)
        for _ in range(150):
            changed = bytearray(node)
            changed[rng.randrange(len(node))] = rng.choice([0, 1, 2, 3, 5, 6, 9, 0x7F, 0xFF])
            yield changed


def sealed(document):
    return b"".join(_container.write(document, bytes))


def test_an_altered_snapshot_is_refused_or_works():
    stream = Stream(TextClassifier(history=4, half_life_time=100))
    for i in range(8):
        stream.classify(i, f"a{i % 2} b", time=i)
        stream.label(i - 2, i % 2)
    refused = worked = 0
    for document in alterations(_container.read(memoryview(dumps(stream)))):
        try:
            loaded = loads(sealed(document))
        except quantab.SnapshotError:
            refused += 1
            continue
        for i in (6, 7, 8):
            loaded.classify(i, "a0 a1 b", time=9)
            loaded.label(i, loaded.model.classes[i % 2])
        loaded.model.refit()
        assert math.isfinite(loads(dumps(loaded)).model.score("a0 a1 b"))
        worked += 1
    assert refused > 500
    assert worked > 50


@pytest.mark.parametrize("example", [(("a",), 2), (("a", "a"), 0), ((1,), 0), ("a", 0), (("a",), 0, "noon"), 5])
def test_a_snapshot_with_a_bad_text_is_refused(example):
    document = _container.read(memoryview(dumps(trained())))
    document["state"]["history"]["examples"] = _core.pack([example])
    with pytest.raises(quantab.SnapshotError):
        loads(sealed(document))


def test_tweets_with_labels_an_hour_late(data):
    with gzip.open(data / "tweets_boston.csv.gz", "rt", encoding="utf-8", newline="") as file:
        times, texts, labels = zip(*list(csv.reader(file))[1:], strict=True)
    report = evaluate(TextClassifier(), texts, labels, times=np.array(times, "M8[s]"), delay=timedelta(hours=1))
    assert np.mean((np.array(report.predictions) == labels)[len(labels) // 5 :]) > 0.865
