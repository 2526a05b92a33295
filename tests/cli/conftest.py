import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import quantab
from quantab.cli import main


@pytest.fixture(autouse=True)
def coarser_plots(monkeypatch):
    """Each span costs a call of every model. These are still enough for a close-up."""
    monkeypatch.setattr("quantab.cli.output.trace.MOST_SPANS", 400)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command in an empty folder. It must end with `status`, and a mistake must be one line."""
    monkeypatch.chdir(tmp_path)

    def run(command, *more, status=0):
        code = main([*command.split(), *map(str, more)])
        out, err = capsys.readouterr()
        assert code == status, err
        if status:
            assert (out, len([line for line in err.splitlines() if not line.startswith("warning: ")])) == ("", 1)
        return SimpleNamespace(out=out, err=err, json=json.loads(out) if "--json" in command and not status else None)

    return run


@pytest.fixture
def events(tmp_path):
    """A drifting stream with every kind of column, also saved as events.csv."""
    random = np.random.default_rng(0)
    x, y = quantab.synthetic.jump(1500, classes=3, period=400)
    time = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.cumsum(random.integers(0, 120, len(x))), "s")
    frame = pd.DataFrame(
        {
            "time": time,
            "known": time + pd.to_timedelta(random.integers(0, 3600, len(x)), "s"),
            "x": x.round(3),
            "z": np.where(random.random(len(x)) < 0.1, np.nan, random.normal(y, 2).round(3)),
            "device": random.choice(["a", "b", "c"], len(x)),
            "label": np.where(random.random(len(x)) < 0.05, None, np.array(["low", "mid", "high"])[y]),
        }
    )
    frame.to_csv(tmp_path / "events.csv", index=False)
    return frame
