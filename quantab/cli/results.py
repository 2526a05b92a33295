"""The outcome of `quantab run`, for a reader and for a program."""

from dataclasses import asdict
from typing import Any

from quantab.cli.messages import counted, listed, print_facts
from quantab.cli.playback import Counts
from quantab.cli.reading.reader import EventReader
from quantab.cli.run_setup import RunSetup
from quantab.cli.tables import BASELINE_NAMES, figure, print_table
from quantab.evaluation._report import Report


def print_results(setup: RunSetup, reader: EventReader, counts: Counts) -> None:
    reports = {name: replay.report() for name, replay in setup.replays.items()}
    first = next(iter(reports.values()))
    by_reason: dict[str, list[str]] = {}
    for name, reason in _left_out(reader).items():
        by_reason.setdefault(reason, []).append(name)
    left = "; ".join(f"{listed(names)} ({reason})" for reason, names in by_reason.items())
    gaps = [
        (counts.missing_values, counted(counts.missing_values, "missing feature value")),
        (counts.unlabelled, f"{counted(counts.unlabelled, 'row')} without a label (not scored)"),
        (counts.featureless, f"{counted(counts.featureless, 'row')} without any feature (no guess, not scored)"),
        (counts.keyless, f"{counted(counts.keyless, 'row')} without a key (one model for them all)"),
        (reader.empty_rows, f"{counted(reader.empty_rows, 'empty row')} (passed over)"),
    ]
    facts = [
        ("rows", f"{counts.rows:,}, of which {first.scored:,} scored"),
        *(("", gap) for count, gap in gaps if count),
        *setup.facts(),
    ]
    print_facts([*facts, ("left out", left)] if left else facts)

    best = max(report.accuracy or 0 for report in reports.values())
    print_table(
        ["model", "accuracy", "balanced", "kappa"],
        [[name, *map(figure, (r.accuracy, r.balanced_accuracy, r.kappa))] for name, r in reports.items()],
        [[BASELINE_NAMES[name], figure(score), "", ""] for name, score in first.baselines.items()],
        bold=[name for name, report in reports.items() if report.accuracy == best],
    )
    if first.scored and best <= max(score or 0 for score in first.baselines.values()):
        print("\nNo model here beats the better baseline, which uses no feature at all.")
    elif best >= 0.999 and len(reader.columns.features) > 1:
        print("\nNearly every guess is right. If a feature is known only afterwards, leave it out with --features.")


def as_json(setup: RunSetup, reader: EventReader, counts: Counts) -> dict[str, Any]:
    reports = {name: replay.report() for name, replay in setup.replays.items()}
    first = next(iter(reports.values()))
    return {
        "rows": counts.rows,
        "scored": first.scored,
        "models": {name: _scores(report) for name, report in reports.items()},
        "baselines": first.baselines,
        "columns": {**asdict(setup.wanted), "left_out": _left_out(reader)},
        "missing_values": counts.missing_values,
        "rows_without": {"label": counts.unlabelled, "features": counts.featureless, "key": counts.keyless},
        "empty_rows": reader.empty_rows,
    }


def _scores(report: Report) -> dict[str, Any]:
    confusion: dict[str, dict[str, int]] = {}
    for (truth, guess), count in report._pairs.items():
        confusion.setdefault(truth, {})[guess or ""] = count
    return {
        "accuracy": report.accuracy,
        "balanced_accuracy": report.balanced_accuracy,
        "kappa": report.kappa,
        "precision": dict(sorted(report.precision.items())),
        "recall": dict(sorted(report.recall.items())),
        "confusion": {truth: dict(sorted(guesses.items())) for truth, guesses in sorted(confusion.items())},
    }


def _left_out(reader: EventReader) -> dict[str, str]:
    names = reader.columns.names
    return {names[place] or f"column {place + 1}": reason for place, reason in reader.columns.left.items()}
