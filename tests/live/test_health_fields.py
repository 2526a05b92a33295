import uuid
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import quantab
from quantab._health import AlarmLog

WARM = 5000
QUANTITIES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "offset": lambda rng, n: rng.normal(1e9, 1, n),
    "skewed": lambda rng, n: rng.lognormal(3, 2, n),
    "tied": lambda rng, n: rng.poisson(2, n) * 1.0,
    "mostly zero": lambda rng, n: rng.exponential(30, n) * (rng.random(n) < 0.1),
    "spiky": lambda rng, n: np.where(rng.random(n) < 0.01, 1e300, rng.uniform(1, 2, n)),
    "often missing": lambda rng, n: np.where(rng.random(n) < 0.8, np.nan, rng.normal(5, 1, n)),
}
CATEGORIES = {
    "few": lambda rng, n: rng.choice(5, n, p=[0.6, 0.2, 0.1, 0.07, 0.03]),
    "many": lambda rng, n: rng.integers(1000, size=n),
    "long tail": lambda rng, n: rng.zipf(1.3, n),
}
UNEVENTFUL = {
    "constant": lambda rng, n: np.ones(n),
    "rare flag": lambda rng, n: (rng.random(n) < 0.001) * 1.0,
    "seldom there": lambda rng, n: np.where(rng.random(n) < 0.995, np.nan, rng.normal(size=n)),
    "id": lambda rng, n: rng.integers(1 << 62, size=n),
    "rare value": lambda rng, n: (rng.random(n) < 0.002) * rng.integers(1, 50, n),
}
FAULTS = [
    *[(name, "shifted", lambda column: column * 100) for name in QUANTITIES],
    *[(name, "shifted", lambda column: column / 100) for name in QUANTITIES],
    ("offset", "shifted", lambda column: column + 4),
    *[
        (name, "frozen", lambda column: column.where(column.isna(), column.dropna().iloc[0]))
        for name in QUANTITIES | CATEGORIES
    ],
    *[(name, "missing", lambda column: np.nan) for name in QUANTITIES | CATEGORIES],
    ("normal", "missing", lambda column: column.where(np.arange(len(column)) % 5 == 0)),
    *[(name, "unseen", lambda column: -1 - column) for name in CATEGORIES],
]


def steady(rows, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({name: make(rng, rows) for name, make in (QUANTITIES | CATEGORIES | UNEVENTFUL).items()})


def new_model():
    return quantab.EventClassifier(categories=[*CATEGORIES, "id", "rare value"])


def feed(stream, events):
    for x in events:
        stream.classify(stream.stats.events, x)
    return [(alarm.kind, alarm.field) for alarm in stream.health.alarms]


@pytest.mark.parametrize(("name", "kind", "spoil"), FAULTS, ids=[f"{kind} {name}" for name, kind, _ in FAULTS])
def test_a_fault_is_named_within_a_thousand_events_and_clears_each_time(name, kind, spoil):
    log = AlarmLog(new_model())
    log.watch(steady(WARM))
    for seed in (1, 2):
        broken = steady(3000, seed)
        log.watch(broken.assign(**{name: spoil(broken[name])}))
        log.watch(steady(3000, seed + 2))
    assert [spell[:2] for spell in log.spells] == [(kind, name)] * 2
    for spell, start in zip(log.spells, (WARM, WARM + 6000), strict=True):
        assert start < spell.first_row < start + 1000
        assert start + 2900 < spell.last_row < start + 4000


@pytest.mark.unsanitized
def test_no_alarm_in_a_million_steady_events():
    log = AlarmLog(new_model())
    log.watch(steady(1_000_000))
    assert log.spells == []


def test_no_alarm_in_young_streams():
    for seed in range(20):
        log = AlarmLog(new_model())
        log.watch(steady(6000, seed))
        assert log.spells == []


def test_an_old_monitor_is_as_quick_and_a_lasting_level_becomes_normal():
    rng, log = np.random.default_rng(0), AlarmLog(quantab.AntiBayes())
    log.watch(rng.normal(size=200_000))
    log.watch(rng.normal(100, size=300_000))
    ((kind, field, first, last),) = log.spells
    assert (kind, field) == ("shifted", 0)
    assert first < 201_000
    assert 400_000 < last < 450_000


def test_a_trend_and_a_calendar_raise_nothing():
    rows, log = np.arange(300_000), AlarmLog(quantab.AntiBayes())
    noise = np.random.default_rng(0).normal(size=len(rows))
    log.watch(np.column_stack([rows + noise, rows // 3000 % 24, rows // 20_000 + 1, np.sin(rows / 500) + noise]))
    assert log.spells == []


@pytest.mark.parametrize("keyed", [False, True])
def test_a_live_alarm_needs_no_label_and_survives_a_restart_at_any_point(keyed):
    events = steady(1500).to_dict("records")
    events += [{**x, "skewed": 7.5, "normal": None} for x in events[:800]]
    whole, cut = ((quantab.Fleet if keyed else quantab.Stream)(new_model(), capacity=9, monitor=True) for _ in "ab")
    for i, x in enumerate(events):
        for live in (whole, cut):
            live.classify(*[i % 3] * keyed, i, x)
        cut = quantab.loads(quantab.dumps(cut)) if i % 97 == 0 else cut
    named = {alarm.field: alarm for alarm in cut.health.alarms if alarm.field}
    assert {field: alarm.kind for field, alarm in named.items()} == {"skewed": "frozen", "normal": "missing"}
    assert all(repr(field) in alarm.message for field, alarm in named.items())
    assert (cut.health, quantab.dumps(cut)) == (whole.health, quantab.dumps(whole))


def test_the_readings_of_fields_are_those_of_the_data():
    frame, stream = steady(20_000), quantab.Stream(new_model(), monitor=True)
    quantab.evaluate(stream, frame, np.arange(len(frame)) % 2)
    fields = stream.health.fields
    assert set(fields) == set(frame)
    for name in ("normal", "skewed", "often missing"):
        for quantiles, tolerance in ((fields[name].long_run, 0.05), (fields[name].recent, 0.08)):
            ranks = {level: (frame[name].dropna() < value).mean() for level, value in quantiles.items()}
            assert ranks == pytest.approx({0.1: 0.1, 0.5: 0.5, 0.9: 0.9}, abs=tolerance)
    assert fields["tied"].long_run == {0.1: 0, 0.5: 2, 0.9: 4}
    assert (fields["few"].recent, fields["few"].unseen, fields["constant"].repeated) == ({}, 0, pytest.approx(1))
    assert (fields["often missing"].missing, fields["id"].unseen) == pytest.approx((0.8, 1), abs=0.06)


@pytest.mark.parametrize(("make", "name"), [(list, 1), (lambda x: dict(zip("ab", x, strict=True)), "b")])
def test_a_model_of_numbers_has_its_features_watched(make, name):
    stream, X = quantab.Stream(quantab.AntiBayes(), monitor=True), np.random.default_rng(0).normal(size=(2000, 2))
    assert feed(stream, map(make, X)) == []
    assert feed(stream, map(make, X[:800] * [1, 100])) == [("shifted", name)]
    stream.set_monitor(True)
    assert feed(stream, map(make, X * [1, 100])) == []


def test_names_come_back_as_they_were_given():
    stream = quantab.Stream(quantab.EventClassifier(), monitor=True)
    x = {"blå\ud800": 1, 2: "a", (1, b"x"): 2.5, uuid.UUID(int=7): True, "when": datetime(2026, 1, 1, 9)}
    feed(stream, [{**x, "when": x["when"] + timedelta(minutes=i)} for i in range(5)])
    fields = quantab.loads(quantab.dumps(stream)).health.fields
    assert set(fields) == set(x)
    assert fields["when"].recent[0.5] == 9


def test_passing_names_are_bounded_and_give_way_to_a_lasting_one():
    stream = quantab.Stream(quantab.EventClassifier(), monitor=True)
    feed(stream, ({f"name {i}": "a"} for i in range(2000)))
    assert len(stream.health.fields) == 1000
    assert feed(stream, ({"lasting": "a"} for _ in range(4000))) == []
    assert "lasting" in stream.health.fields
