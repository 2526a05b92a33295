import uuid
from dataclasses import fields

import pytest
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.openmetrics import exposition, parser
from prometheus_client.parser import text_string_to_metric_families

import quantab
from quantab.integrations._spelling import spellings
from quantab.integrations.prometheus import Collector

AWKWARD = [
    *(1, "1", "1 (int)", 1.5, "1.5", b"a", "b'a'", (1, "a"), "(1, 'a')", uuid.UUID(int=1), str(uuid.UUID(int=1))),
    *("\ud800", "\\ud800", "", "''", 'say "hi"\\', "a\nb", "a\\nb", "\0\r", "x" * 500, "x" * 501, "blåbær"),
]


def scrape(stream):
    """The values by name and labels, as a server would parse them."""
    registry = CollectorRegistry()
    registry.register(Collector(stream))
    assert list(parser.text_string_to_metric_families(exposition.generate_latest(registry).decode()))
    families = text_string_to_metric_families(generate_latest(registry).decode())
    samples = [sample for family in families for sample in family.samples]
    series = {
        (name.removeprefix("quantab_"), *map(labels.get, sorted(labels))): value for name, labels, value, *_ in samples
    }
    assert len(series) == len(samples), "a series came twice"
    return series


def test_every_count_is_exported():
    stream = quantab.Stream(quantab.NearestMean(), capacity=30, early_labels=6)
    for number in range(42):
        stream.classify(number, 1.0)
        if number >= 35:
            stream.label(number, "a")
    for id, label, times in ((41, "a", 2), (41, "b", 3)):
        for _ in range(times):
            stream.label(id, label)
    for id in range(100, 110):
        stream.label(id, "a")
    stats, series = stream.stats, scrape(stream)
    names = {
        **{name: f"{name}_total" for name in ("events", "dropped", "defaulted", "wild_times")},
        **{"duplicates": "duplicate_labels_total", "conflicts": "conflicting_labels_total", "early": "early_labels"},
        **{"unknown": "unknown_labels_total", "late": "late_labels_total"},
    }
    expected = {(names.get(field.name, field.name),): getattr(stats, field.name) for field in fields(stats)}
    assert series == expected | {("scored_total",): 7, ("capacity",): 30}


def test_no_counter_falls_when_a_label_is_corrected():
    stream = quantab.Stream(quantab.NearestMean())
    for id in (1, 2):
        stream.classify(id, 1.0)
        stream.label(id, "a")
    before = scrape(stream)
    stream.relabel(2, "b")
    after = scrape(stream)
    assert [name for name in before if after[name] < before[name] and "accuracy" not in name[0]] == [("correct",)]


def test_health_is_exported_and_an_alarm_names_its_field():
    stream = quantab.Stream(quantab.EventClassifier(), monitor=True)
    assert scrape(stream)["alarms",] == 0
    for id in range(4000):
        stream.classify(id, {"amount": id * 37 % 101 if id < 3000 else None, "age": id * 13 % 50, "shop": "ab"[id % 2]})
        stream.label(id - 5, "ab"[id % 2])
    health, series = stream.health, scrape(stream)
    assert (series["alarms",], series["alarm", "amount", "missing"]) == (1, 1)
    assert series["field_missing_ratio", "amount"] == health.fields["amount"].missing
    assert series["field_recent", "age", "90"] == health.fields["age"].recent[0.9]
    assert series["field_long_run", "age", "10"] == health.fields["age"].long_run[0.1]
    assert series["label_delay_events", "50"] == health.label_delay[0.5]
    assert series["recall", "a"] == health.recall["a"]
    assert [series[name,] for name in ("log_loss", "auc")] == [health.log_loss, health.auc]
    assert ("field_recent", "shop", "50") not in series


def test_several_streams_share_one_collector():
    stream, fleet = quantab.Stream(quantab.AntiBayes()), quantab.Fleet(quantab.AntiBayes(), monitor=True)
    fleet.classify("pump", 1, 0.5)
    series = scrape({"one": stream, "many": fleet})
    assert [series["events_total", name] for name in ("one", "many")] == [0, 1]
    assert {name for name in series if name[0] in ("keys", "alarms")} == {("keys", "many"), ("alarms", "many")}

    registry = CollectorRegistry()
    registry.register(Collector(stream))
    with pytest.raises(ValueError, match="Duplicated"):
        registry.register(Collector(fleet))
    with pytest.raises(TypeError, match="Stream, a Fleet"):
        Collector({"model": quantab.AntiBayes()})


def test_classes_and_fields_that_read_alike_stay_apart():
    stream = quantab.Stream(quantab.EventClassifier(), monitor=True)
    names = [name for name in AWKWARD if isinstance(name, str)]
    for id in range(200):
        stream.classify(id, dict.fromkeys(names, id))
        stream.label(id, AWKWARD[id % len(AWKWARD)])
    series = scrape(stream)
    assert sum(name[0] == "recall" for name in series) == len(AWKWARD)
    assert sum(name[0] == "field_missing_ratio" for name in series) == len(names)
    assert {("recall", text) for text in ("1", 'say "hi"\\', "blåbær", "\\ud800")} <= set(series)


def test_a_spelling_is_plain_unless_it_is_taken():
    assert spellings([0, 1, "a"]) == {0: "0", 1: "1", "a": "a"}
    assert spellings([1, "1"]) == {"1": "1", 1: "1 (int)"}
    assert spellings(AWKWARD) == spellings(reversed(AWKWARD))
