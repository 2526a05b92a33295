"""The status page's markup and its history. tests/service_slow has it in a browser."""

import itertools
import re
from dataclasses import replace
from html.parser import HTMLParser

import quantab
from quantab._health import Alarm, FieldHealth
from quantab.service._page import History, render

START, DAY = 1.7e9, 86_400
MARKUP = '</td><img src="x">&amp;'
NEW = quantab.Stream(quantab.EventClassifier(), monitor=True)
FROZEN = replace(NEW.health, alarms=[Alarm(kind="frozen", field="amount", message="check it")])


class Page(HTMLParser):
    def __init__(self, stats, health, history):
        super().__init__()
        self.tags, self.texts, self.paths = set(), [], []
        self.feed(render(stats, health, history).encode().decode())
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.paths += [value for name, value in attributes if name == "d"]

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_a_page_before_any_event_or_without_a_monitor():
    assert "no events yet" in Page(NEW.stats, NEW.health, History()).texts
    stats, history = replace(NEW.stats, events=1234), History()
    for time in (START, START, START + 5):
        history.add(time, stats, None)
    assert {"not monitored", "1,234", "Events a second"} <= set(Page(stats, None, history).texts)


def test_the_page_shows_a_streams_readings():
    stream, history = quantab.Stream(quantab.EventClassifier(), monitor=True), History()
    for id in range(4000):
        stream.classify(id, {"age": id * 13 % 50, "amount": id * 37 % 101 if id < 3000 else None}, START + id)
        stream.label(id - 120, "ab"[id % 2], time=START + id)
        if id % 100 == 99:
            history.add(START + id, stream.stats, stream.health)
    health = stream.health
    page = Page(stream.stats, health, history)
    assert {"1 alarm", health.alarms[0].message, f"{health.auc:.3f}", "2 min", "classified 1"} <= set(page.texts)
    assert {"Accuracy", "Log loss", "AUC", "Label delay"} <= set(page.texts)
    fields = page.texts[page.texts.index("Fields") :]
    assert fields.index("amount") < fields.index("age"), "a field in alarm comes first"


def test_users_text_stays_text_and_extreme_numbers_stay_in_the_picture():
    quantiles = {0.1: -1e308, 0.5: 0.0, 0.9: 1e308}
    field = FieldHealth(recent=quantiles, long_run=quantiles, missing=0, repeated=0, unseen=0)
    names = [MARKUP, "\ud800", "\N{RIGHT-TO-LEFT OVERRIDE}", 1, "1"]
    alarms = [Alarm(kind="frozen", field=name, message=f"see {name}") for name in names]
    health = replace(NEW.health, fields=dict.fromkeys(names, field), recall=dict.fromkeys(names, 1), alarms=alarms)
    history = History()
    history.add(START, NEW.stats, health)
    history.add(START + 5, NEW.stats, NEW.health)
    page = Page(NEW.stats, health, history)
    assert "img" not in page.tags
    for text in (MARKUP, "\\ud800", "\\u202e", "1", "1 (int)"):
        assert page.texts.count(text) == 4, "as an alarm, one that has cleared, a class and a field"
    assert all(re.fullmatch(r"[MLHh\d. ]+", path) for path in page.paths)


def test_history_thins_with_age_and_keeps_a_short_alarm():
    history, stats, well = History(), NEW.stats, NEW.health
    times = [*range(0, 39 * DAY, 600), *range(39 * DAY, 39 * DAY + 7200, 5)]
    for time in times:
        history.add(START + time, stats, FROZEN if time == 20 * DAY else well)
        assert len(history.readings) < 1500
    now = history.readings[-1].time
    assert 29 * DAY < now - history.readings[0].time < 31 * DAY
    for earlier, later in itertools.pairwise(history.readings):
        assert later.time - earlier.time <= max(
            5 if earlier.time >= START + 39 * DAY else 600, (now - later.time) / 100
        )
        assert later.in_alarm == (earlier.time < START + 20 * DAY <= later.time)
    page = Page(replace(stats, events=1), well, history)
    assert re.search(r"frozen: amount 2023-12-04 22:13:20 10 min", page.text)


def test_an_alarm_keeps_its_start_and_the_clock_may_go_back():
    history = History()
    for time in (0, 5, 10, 15, 7):
        history.add(START + time, NEW.stats, FROZEN if time else NEW.health)
    assert [reading.time - START for reading in history.readings] == [0, 5, 7]
    assert "since 2023-11-14 22:13:25" in Page(NEW.stats, FROZEN, history).texts
