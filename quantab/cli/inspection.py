"""`quantab inspect`: what a snapshot holds. It needs none of the cli extra."""

import argparse
import itertools
import os
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import quantab
from quantab import _core
from quantab.cli.messages import counted, listed, print_facts
from quantab.evaluation._run import Run

Facts = Iterator[tuple[str, object]]
SHOWN = 8


def command(options: argparse.Namespace) -> None:
    held = quantab.load(options.state)
    print_facts([("snapshot", f"{options.state}, {counted(os.path.getsize(options.state), 'byte')}"), *_facts(held)])


def _facts(held: Any) -> Facts:
    if isinstance(held, Run):
        yield from _run(held)
        return
    yield "holds", repr(held)
    if isinstance(held, _core.Tracker):
        for reading in ("value", "low", "high"):
            if hasattr(held, reading):
                yield reading, _numbers(getattr(held, reading))
    elif isinstance(held, quantab.Stream | quantab.Fleet):
        for name, value in asdict(held.stats).items():
            yield name.replace("_", " "), f"{value:,}" if isinstance(value, int) else _numbers(value)
        if isinstance(held, quantab.Fleet):
            keys = ", ".join(map(repr, itertools.islice(held, SHOWN)))
            yield "keys", f"{len(held):,}{': ' * bool(keys)}{keys}{', ...' * (len(held) > SHOWN)}"
        else:
            yield from _model(held.model)
    elif isinstance(held, _core.Classifier):
        yield from _model(held)


def _run(run: Run) -> Facts:
    from quantab.cli.run_setup import RunSetup

    setup = RunSetup.of(run)
    due = max(replay.due for replay in setup.replays.values())
    sequel = "has since been in service" if run._has_served else "quantab run --resume continues"
    yield "holds", f"a run, which {sequel}"
    yield "rows", f"{setup.rows_before:,}, with {counted(due, 'label')} still due"
    yield from setup.facts()
    yield "serves with", run._default_name
    if run._has_served:
        yield "", ""
        yield from _facts(run._serving)
        return
    for name, replay in setup.replays.items():
        yield "", ""
        yield "model", f"{name} = {replay.model!r}"
        if setup.wanted.key is None:
            yield from _model(replay.model)


def _model(model: Any) -> Facts:
    yield "classes", listed([repr(label) for label in model.classes], SHOWN) or "none yet"
    for label in model.classes[:SHOWN]:
        if isinstance(model, quantab.AntiBayes):
            low, high = model.quantiles(label)
            yield "", f"{label!r}: quantiles {_numbers(low)} to {_numbers(high)}"
        elif isinstance(model, quantab.NearestMean):
            yield "", f"{label!r}: mean {_numbers(model.mean(label))}"
        elif isinstance(model, quantab.TextClassifier):
            yield (
                "",
                f"{label!r}: top words {listed([word for word, _ in model.top_words(SHOWN)[label]]) or 'none yet'}",
            )
    if isinstance(model, quantab.ConceptPool) and model.classes:
        concepts = model.concepts
        yield "concepts", f"{concepts.size}, of which number {concepts.current} answers now"
        yield "returns", listed(concepts.returns, 20)
    if isinstance(model, quantab.AutoClassifier) and model.classes:
        for place, (expert, accuracy) in enumerate(itertools.islice(model.experts.items(), 3)):
            yield "" if place else "leading", f"{expert}: {accuracy:.0%} right lately"


def _numbers(reading: Any) -> str:
    if isinstance(reading, tuple):
        return f"({listed([_numbers(value) for value in reading], 4)})"
    return "none yet" if reading is None else f"{reading:.6g}"
