from pathlib import Path

import numpy as np
import pytest

import quantab
from quantab._parts.inputs.arrays import Coded
from quantab.cli.output import trace as tracing
from quantab.cli.playback import Playback
from quantab.cli.reading.reader import FileEvents
from quantab.evaluation._replay import Replay

PNG = b"\x89PNG"


def test_a_trace_is_bounded_and_true_to_the_run(monkeypatch):
    monkeypatch.setattr(tracing, "MOST_SPANS", 20)
    x, y = quantab.synthetic.jump(5000)
    x[1234] = 1e9
    stream = FileEvents(range(5000), range(5000), x[:, None], Coded(y.astype(np.int32), ["a", "b"]))
    replays = {"model": Replay(quantab.AntiBayes(), delay=7)}
    playback, trace = Playback(replays, ["x"]), tracing.Trace(replays, ["x"])
    for start in range(0, 5000, 130):
        for piece in trace.pieces(stream[start : start + 130]):
            trace.add(piece, playback.play(piece))
            assert len(trace.spans) <= 22
    assert len({span.rows for span in trace.spans[:-1]}) == 1
    assert max(len(span.points) + len(span.extremes) for span in trace.spans) <= tracing.POINTS_IN_A_SPAN + 2
    assert max(value for span in trace.spans for _, value, _ in span.extremes) == 1e9
    right, scored = sum(span.right["model"] for span in trace.spans), sum(span.scored for span in trace.spans)
    assert right / scored == quantab.evaluate(quantab.AntiBayes(), x, y, delay=7).accuracy
    span, model = trace.spans[5], quantab.AntiBayes()
    model.update_many(x[: span.end - 7], y[: span.end - 7])
    assert span.quantiles["b"] == model.quantiles(1)


@pytest.mark.parametrize(
    "flags",
    [
        "--features z --model anti-bayes --model nearest-mean",
        "--key device --time time --label-time known --model nearest-mean",
    ],
)
def test_plotting_changes_no_score(cli, events, flags):
    assert cli(f"run events.csv {flags} --plot out.png").out == cli(f"run events.csv {flags}").out
    assert Path("out.png").read_bytes().startswith(PNG)


@pytest.mark.parametrize("rows", ["1,\n", ",a\n,b\n", "1e308,a\n-1e308,b\n0,a\n"])
def test_a_file_with_little_to_draw(cli, rows):
    Path("in.csv").write_text("x,label\n" + rows)
    cli("run in.csv --features x --plot out.png")
    assert Path("out.png").read_bytes().startswith(PNG)


def test_the_demo_shows_spikes_ruining_only_the_mean(cli):
    table = [line.split() for line in cli("demo --plot out.png").out.splitlines()]
    scores = {row[0]: [float(cell) for cell in row[1:]] for row in table if len(row) == 3 and row[1][0].isdigit()}
    calm, spiked = scores.pop("nearest-mean")
    assert calm > 0.95 > 0.87 > spiked
    assert set(scores) == {"auto", "anti-bayes"}
    assert np.min(list(scores.values())) > 0.95
    assert Path("out.png").read_bytes().startswith(PNG)
