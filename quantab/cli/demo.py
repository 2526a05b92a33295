"""`quantab demo`: what the models are for, on streams that are made up on the spot."""

import argparse
from collections import Counter

import numpy as np

from quantab._parts.inputs.arrays import Coded
from quantab.cli import models, payments
from quantab.cli.lateness import Lateness
from quantab.cli.output.tables import BASELINE_NAMES, figure, print_table
from quantab.cli.output.trace import Trace
from quantab.cli.playback import Playback
from quantab.cli.reading.events import FileEvents
from quantab.cli.reading.names import Wanted
from quantab.cli.terms import Terms
from quantab.evaluation._run import AnyReplay

MODELS = ("auto", "anti-bayes", "nearest-mean")
ROWS = 12_000
DELAY = 50
SPIKE_EVERY = 500
SPIKE = 30_000
FEATURE = "response time (ms)"
STORY = f"""\
A made-up service answers {ROWS:,} requests. Each is a cache hit or a miss,
and a model must tell which from its response time alone.

  drift        the times rise and fall, until hits are slower than misses were
  late labels  the truth about a request comes {DELAY} requests later
  spikes       in the second half, one request in {SPIKE_EVERY} hangs for {SPIKE // 1000} seconds"""
MORAL = """
One spike drags a mean far off, and it takes many labels to bring it back.
A quantile moves one small step, however large the value."""
NEXT = "\nNext: quantab demo --plot demo.png, or quantab run YOUR_FILE.csv --delay 20"


def command(options: argparse.Namespace) -> None:
    if options.plot is not None:
        from quantab.cli.output import plot

        plot.check_path(options.plot)
    requests = _requests()
    terms = Terms(Lateness("rows", DELAY))
    replays = {name: terms.replay(model) for name, model in models.build(MODELS, Wanted([FEATURE])).items()}
    playback, trace = Playback(replays, [FEATURE], probabilities=False), Trace(replays, [FEATURE])
    totals = []
    for half in (requests[: ROWS // 2], requests[ROWS // 2 :]):
        for piece in trace.pieces(half):
            trace.add(piece, playback.play(piece))
        totals.append(_totals(replays))
    calm, whole = totals
    rows = [
        [name, *(figure(part[name] / part["scored"]) for part in (calm, whole - calm))]
        for name in (*replays, *BASELINE_NAMES.values())
    ]

    if options.plot is not None:
        title = f"Drift, labels {DELAY} rows late, then spikes: the quantiles (bands) stay, the means (dashed) fly off"
        plot.draw(trace, options.plot, headline=title)
    print(STORY)
    print_table(["accuracy", "with drift", "with spikes too"], rows[: len(replays)], rows[len(replays) :])
    print(MORAL)
    payments.show()
    print(NEXT)


def _totals(replays: dict[str, AnyReplay]) -> Counter[str]:
    """The rows scored so far, and how many of them each model and baseline got right."""
    reports = {name: replay.report() for name, replay in replays.items()}
    first = next(iter(reports.values()))
    shares = {name: report.accuracy for name, report in reports.items()}
    shares |= {BASELINE_NAMES[name]: share for name, share in first.baselines.items()}
    return Counter({name: round((share or 0) * first.scored) for name, share in {**shares, "scored": 1}.items()})


def _requests() -> FileEvents:
    random = np.random.default_rng(0)
    rows = np.arange(ROWS)
    missed = random.integers(2, size=ROWS, dtype=np.int32)
    times = 100 - 30 * np.cos(4 * np.pi * rows / ROWS) + 40 * missed + random.normal(0, 9, ROWS)
    times[ROWS // 2 + SPIKE_EVERY // 2 :: SPIKE_EVERY] = SPIKE
    return FileEvents(range(ROWS), range(ROWS), times[:, None], Coded(missed, ["hit", "miss"]))
