"""Prints the tables of docs/accuracy.md: `QUANTAB_DATA=... make bench-accuracy`.

Name peers (vowpal_wabbit, river, lightgbm) as arguments to run them again beside their recorded scores.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from markdown_table import show
from public_events import Events, event_streams, folder_of, measures, replayed
from public_streams import ten_streams

import quantab

MEASURES = ("log_loss", "auc", "average_precision")


def against_the_best_peers(data: Path, streams: list[Events]) -> None:
    recorded, rows = pd.read_csv(folder_of(data) / "peers.csv", index_col=["stream", "peer"]), {}
    for stream in streams:
        (loss, auc, precision), peers = measures(stream, replayed(stream)), recorded.loc[stream.name]
        rows[stream.name] = {
            "log loss": loss,
            "CatBoost's": peers.log_loss["catboost"],
            "best peer's": peers.log_loss.min(),
            "ratio": loss / peers.log_loss.min(),
            "AUC": auc,
            "best AUC": peers.auc.max(),
            "precision": precision,
            "best precision": peers.average_precision.max(),
        }
    show("Events: EventClassifier beside each stream's best peer", rows, digits=4)


def from_reports_alone(streams: list[Events]) -> None:
    rows = {}
    for stream in streams:
        if stream.reported is None:
            continue
        # Only the bookings' labels vary in delay. A report after the ttl counts for neither method, nor in the truth.
        ttl = np.quantile(stream.label_times - stream.times, 0.95)
        stream = replace(stream, y=(stream.reported - stream.times <= ttl).astype(int))
        model = quantab.EventClassifier(categories=stream.categories)
        live = quantab.Stream(model, classes=[0, 1], default_label=0, ttl=ttl, capacity=len(stream.y))
        table = replayed(stream, live, np.where(stream.y, 1, np.nan), label_times=stream.reported)
        at_once, holding = measures(stream, table)[0], measures(stream, replayed(stream, delay=ttl))[0]
        scored = slice(len(table) // 10, None)
        rows[stream.name] = {
            "log loss": at_once,
            "holding until ttl": holding,
            "ratio": at_once / holding,
            "mean probability over the true rate": np.nanmean(table[scored, 1]) / stream.y[scored].mean(),
        }
    show("Events: from the reports alone", rows, digits=4)


def on_numbers(data: Path) -> None:
    rows = {}
    for stream in ten_streams(data):
        models = {"EventClassifier": quantab.EventClassifier(), "AutoClassifier": quantab.AutoClassifier()}
        reports = {
            name: quantab.evaluate(model, stream.X, stream.y, delay=stream.delay) for name, model in models.items()
        }
        rows[stream.name] = {name: report.accuracy for name, report in reports.items()}
        rows[stream.name]["best peer"] = max(stream.peers.values())
    show("Streams of numbers: accuracy", rows)


def run_again(data: Path, streams: list[Events], peer: str) -> None:
    from event_peers import PEERS

    recorded, rows = pd.read_csv(folder_of(data) / "peers.csv", index_col=["stream", "peer"]), {}
    for stream in streams:
        rows[stream.name] = dict(zip(MEASURES, measures(stream, PEERS[peer](stream)), strict=True))
        rows[stream.name] |= {f"recorded {name}": recorded[name][stream.name, peer] for name in MEASURES}
    show(f"Events: {peer}, run again", rows, digits=4)


if __name__ == "__main__":
    folder = Path(os.environ.get("QUANTAB_DATA") or sys.exit("Set QUANTAB_DATA to the folder of public streams."))
    suite = list(event_streams(folder))
    against_the_best_peers(folder, suite)
    from_reports_alone(suite)
    on_numbers(folder)
    for name in sys.argv[1:]:
        run_again(folder, suite, name)
