"""A real server as its watchers meet it: the status page in Chromium, and the metrics under promtool.

Each look at the page leaves a screenshot in the test's temporary folder.
"""

import random
import re
import subprocess
import time
from pathlib import Path

import pytest
from browser import Browser
from prometheus_client import CollectorRegistry, generate_latest
from running_server import Server

import quantab
from quantab.integrations.prometheus import Collector

EXAMPLES = Path(__file__).parents[2] / "examples"
MARKUP = '<img src="x" onerror="document.title=1"></table>&amp;'
LONG = "a_long_name_" * 12
WIDE, NARROW = 1280, 360


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path / "state.qtab") as server:
        yield server


@pytest.fixture
def look(browser, server, tmp_path):
    """Open the page in a narrow dark window and a wide light one. It must fit both, and fetch and breach nothing."""

    def look(name):
        for width, scheme in ((NARROW, "dark"), (WIDE, "light")):
            browser.open(server.url, width, scheme)
            (tmp_path / f"{name}-{width}.png").write_bytes(browser.screenshot())
            assert browser.complaints == []
            assert {url.rstrip("/") for url in browser.requests} - {"data:,"} == {server.url.rstrip("/")}
            assert browser.value("getComputedStyle(document.querySelector('dl')).display") == "grid"
            assert browser.value("document.documentElement.scrollWidth") <= width
        return browser

    return look


def send(server, ids, fields, rare="fraud"):
    """Events, each with its label a hundred events later."""
    for start in range(ids.start, ids.stop, 100):
        batch = range(start, start + 100)
        events = [{"id": id, "x": fields(random.Random(id))} for id in batch]
        labels = [{"id": id - 100, "label": rare if random.Random(id - 100).random() < 0.2 else "ok"} for id in batch]
        assert server.call("/events", events)[0] == 200
        assert not start or server.call("/labels", labels)[0] == 200


def payment(draw):
    amount = (300 if draw.random() < 0.2 else 40) * draw.lognormvariate(0, 0.7)
    return {"amount": amount, "age": draw.randrange(18, 90), "country": draw.choice(["NO", "SE", "DE", None])}


def await_history(server, text):
    """The server notes its history only every few seconds."""
    for _ in range(600):
        if text in server.call("/")[1]:
            return
        time.sleep(0.2)
    pytest.fail(f"the page never showed {text!r}")


def promtool(*arguments, metrics=None):
    result = subprocess.run(["promtool", *arguments], input=metrics, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_page_follows_a_server_into_an_alarm_and_out(server, look):
    assert look("empty").value("document.title") == "quantab: no events yet"

    send(server, range(4000), payment)
    await_history(server, "AUC over time")
    page = look("healthy")
    assert page.value("document.title") == "quantab: no alarms"
    assert page.texts("figcaption b")[:4] == ["Accuracy", "Log loss", "AUC", "Events a second"]
    assert sorted(page.texts(".fields tbody th")) == ["age", "amount", "country"]
    assert dict(zip(page.texts("dt"), page.texts("dd"), strict=True))["events"] == "4,000"

    send(server, range(4000, 5000), lambda draw: payment(draw) | {"age": 33})
    await_history(server, "Red marks")
    page = look("alarm")
    assert page.texts(".alarms b") == ["frozen: age"]
    assert page.texts(".fields tbody th")[0] == "age frozen"
    assert page.value("document.querySelector('.shade').getBoundingClientRect().width") > 0

    send(server, range(5000, 7000), payment)
    await_history(server, "have cleared")
    page = look("mended")
    assert (page.texts(".alarms b"), page.texts(".ended tbody th")) == ([], ["frozen: age"])


def test_many_fields_with_long_names_and_markup(server, look):
    def fields(draw):
        return payment(draw) | {f"sensor {number}": draw.gauss(number, 1) for number in range(250)}

    send(server, range(2500), lambda draw: fields(draw) | {MARKUP: draw.random(), LONG: draw.random()}, rare=MARKUP)
    send(server, range(2500, 3500), fields, rare=MARKUP)
    page = look("many")
    assert sorted(page.texts(".alarms b bdi")) == sorted(page.texts(".fields bdi")[:2]) == [MARKUP, LONG]
    assert page.texts(".classes bdi") == [MARKUP, "ok"]
    assert page.value("document.querySelectorAll('img, script').length") == 0
    assert "And 55 more fields" in page.value("document.body.innerText")

    metrics = server.call("/metrics")[1]
    promtool("check", "metrics", metrics=metrics)
    assert f'quantab_alarm{{field="{LONG}",kind="missing"}} 1.0' in metrics


def test_the_example_rules_pass_their_tests():
    promtool("check", "rules", EXAMPLES / "alerts.yml")
    promtool("test", "rules", EXAMPLES / "alerts_test.yml")


def test_promtool_takes_several_streams_and_the_rules_name_real_metrics():
    stream, fleet = (
        quantab.Stream(quantab.EventClassifier(), monitor=True),
        quantab.Fleet(quantab.AntiBayes(), monitor=True),
    )
    labels = [1, "1", b"\xff", ("a", 2), "\ud800", 'a"\\\n\0']
    for id in range(4000):
        stream.classify(id, {"a\n": id % 97, 'b"': id % 89 if id < 3000 else None}, time=id)
        fleet.classify("key", id, id % 97)
        for live in (stream, fleet):
            live.label(id, labels[id % len(labels)])
    registry = CollectorRegistry()
    registry.register(Collector({"one": stream, "many": fleet}))
    metrics = generate_latest(registry).decode()
    promtool("check", "metrics", metrics=metrics)
    names = set(re.findall(r"^quantab_\w+", metrics, re.MULTILINE))
    assert set(re.findall(r"quantab_\w+", (EXAMPLES / "alerts.yml").read_text())) <= names
