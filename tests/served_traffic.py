"""Requests for the tests of the service, and what the library itself makes of them."""

import itertools
import random
import shutil
import tempfile
from pathlib import Path

import quantab
from quantab.service import Service


def traffic(name="pay", key=None, timed=True):
    """Routes and bodies without end: events and late labels, alone and in lists."""
    draw, numbers, unlabelled = random.Random(name), itertools.count(), []

    def event():
        number, terminal = next(numbers), draw.randrange(20)
        if draw.random() < 0.7:
            label = "fraud" if draw.random() < (0.8 if terminal == 3 else 0.05) else "ok"
            unlabelled.append({"id": f"{name}-{number}", "label": label})
        body = {"id": f"{name}-{number}", "x": {"amount": draw.lognormvariate(3, 1), "terminal": f"T{terminal}"}}
        return body | ({"time": 1.7e9 + number} if timed else {}) | ({"key": key} if key else {})

    while True:
        size = draw.choice([1, 1, 1, 10])
        if len(unlabelled) > 30:
            route, items = "/labels", [unlabelled.pop(draw.randrange(20)) for _ in range(size)]
        else:
            route, items = "/events", [event() for _ in range(size)]
        yield route, items if size > 1 else items[0]


def answer_of(live, route, body, now=None):
    if isinstance(body, list):
        return [answer_of(live, route, item, now) for item in body]
    if route == "/labels":
        return {"outcome": live.label(body["id"], body["label"], time=body.get("time", now))}
    names = [body["key"], body["id"]] if "key" in body else [body["id"]]
    return live.predict(*names, body["x"], body.get("time", now))._asdict()


def recovered(folder):
    """What a server would start with, if the one that has `folder`/state.qtab were killed now."""
    with tempfile.TemporaryDirectory() as scratch:
        state = shutil.copytree(folder, Path(scratch, "copy")) / "state.qtab"
        Service(state).close()
        return quantab.load(state)
