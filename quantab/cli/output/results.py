"""The outcome of `quantab run`, for a reader and for a program."""

from dataclasses import asdict
from typing import Any

from quantab.cli.alarms import Spell
from quantab.cli.messages import counted, listed, print_facts, print_remark, quoted
from quantab.cli.output import alarm_report
from quantab.cli.output.tables import print_scores
from quantab.cli.playback import Counts
from quantab.cli.reading.reader import EventReader
from quantab.cli.run_setup import COLUMNS_SHOWN, RunSetup
from quantab.cli.scores import Scores, best_of


def print_results(
    setup: RunSetup, reader: EventReader, counts: Counts, scores: dict[str, Scores], spells: list[Spell] | None
) -> None:
    groups: dict[tuple[int, int], dict[str, Scores]] = {}
    for name, model in scores.items():
        groups.setdefault((model.report.rows, model.report.scored), {})[name] = model
    facts = _facts(setup, reader, counts, next(iter(scores.values())))
    if spells is not None:
        facts.append(("alarms", alarm_report.summary(spells, counts.rows)))
    print_facts(facts, wrap=True)
    for (rows, scored), group in groups.items():
        if len(groups) > 1:
            print_remark(
                f"On {scored:,} scored rows, of the {rows:,} that have {_needs(rows, groups, setup.wanted.text)}:"
            )
        print_scores(group, best_of(scores))
    if remark := _remark(list(scores.values()), len(reader.columns.features) + len(reader.columns.categories)):
        print_remark(remark)
    alarm_report.print_alarms(spells or [], counts.rows, setup.time_column)


def _needs(rows: int, groups: dict[tuple[int, int], Any], text: str | None) -> str:
    return f"a number or a {'text' if text else 'category'}" if rows == max(groups)[0] else "a number"


def _facts(setup: RunSetup, reader: EventReader, counts: Counts, first: Scores) -> list[tuple[str, object]]:
    default, report, file = setup.terms.default_label, first.report, reader.label_file
    silent = "not scored" if default is None else f"scored as {quoted(default)}"
    gaps = [
        (counts.missing_values, counted(counts.missing_values, "missing feature value")),
        (counts.unlabelled, f"{counted(counts.unlabelled, 'row')} without a label ({silent})"),
        (counts.late, f"{counted(counts.late, 'label')} later than --ttl (scored, but not learned)"),
        (counts.featureless, f"{counted(counts.featureless, 'row')} without any feature (no guess, not scored)"),
        (counts.numberless, f"{counted(counts.numberless, 'row')} without any number (for events alone)"),
        (counts.keyless, f"{counted(counts.keyless, 'row')} without a key (one model for them all)"),
        (
            counts.repeated,
            f"{counted(counts.repeated, 'row')} with a repeated id (same guess, not learned again)",
        ),
        (reader.empty_rows, f"{counted(reader.empty_rows, 'empty row')} (passed over)"),
    ]
    facts: list[tuple[str, object]] = [("rows", f"{counts.rows:,}, of which {report.scored:,} scored")]
    facts += [("", gap) for count, gap in gaps if count]
    if file:
        unused = [
            (file.duplicates, f"{counted(file.duplicates, 'duplicate')} (passed over)"),
            (file.conflicts, f"{counted(file.conflicts, 'conflict')} (the first to arrive counts)"),
            (file.unknown, f"{counted(file.unknown, 'unknown id')} (passed over)"),
        ]
        facts += [("labels", f"{file.labels:,} in {file.name}"), *(("", text) for count, text in unused if count)]
    facts += setup.facts(reader.sparse_names)
    if reader.whole_numbers:
        names = listed(reader.whole_numbers, COLUMNS_SHOWN)
        facts.append(("integers", f"{names} (taken as quantities; name any codes in --categories)"))
    by_reason: dict[str, list[str]] = {}
    for name, reason in _left_out(reader).items():
        by_reason.setdefault(reason, []).append(name)
    if by_reason:
        facts.append(("left out", "; ".join(f"{listed(names)} ({reason})" for reason, names in by_reason.items())))
    if first.rarest is not None and first.odds.log_loss is not None:
        share = f"{float(f'{100 * first.rarity:.2g}'):g}% of those scored"
        facts.append(("rarest", f"{quoted(first.rarest)}, {share}; avg precision is of this class"))
    return facts


def _remark(scores: list[Scores], columns: int) -> str | None:
    if not any(model.report.scored for model in scores):
        return None
    if not any(model.wins_on_accuracy for model in scores):
        if any(model.wins_on_probabilities for model in scores):
            return "Accuracy does not tell these models from the baselines. Compare log loss, AUC and avg precision."
        if all(model.odds.log_loss is None for model in scores):
            return "Accuracy does not tell these models from the baselines. Without --quick, log loss and AUC may."
        return "No model here beats the better baseline, which uses no feature at all."
    # With a class that is rare enough, nearly every guess of any model is right.
    if columns > 1 and any((s.report.accuracy or 0) >= 0.999 and (s.report.kappa or 0) > 0.9 for s in scores):
        return "Nearly every guess is right. If a column is known only afterwards, leave it out with --exclude."
    return None


def as_json(
    setup: RunSetup, reader: EventReader, counts: Counts, scores: dict[str, Scores], spells: list[Spell] | None
) -> dict[str, Any]:
    first, file = next(iter(scores.values())), reader.label_file
    sparse = {"features": reader.sparse_names} if setup.wanted.sparse else {}
    return {
        "rows": counts.rows,
        "scored": first.report.scored,
        "models": {name: _scores(model) for name, model in scores.items()},
        "baselines": first.report.baselines,
        "class_rates": asdict(first.rates),
        "rarest_class": first.rarest,
        "best": best_of(scores),
        "columns": {**setup.wanted.as_json(), **sparse, "left_out": _left_out(reader)},
        "integer_features": reader.whole_numbers,
        "missing_values": counts.missing_values,
        "rows_without": {"label": counts.unlabelled, "features": counts.featureless, "key": counts.keyless},
        "empty_rows": reader.empty_rows,
        "rows_with_only_categories": counts.numberless,
        "late_labels": counts.late,
        "repeated_ids": counts.repeated,
        "label_file": file and {name: getattr(file, name) for name in ("labels", "duplicates", "conflicts", "unknown")},
        "alarms": None if spells is None else alarm_report.as_json(spells, counts.rows, setup.time_column),
    }


def _scores(scores: Scores) -> dict[str, Any]:
    report = scores.report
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
        **asdict(scores.odds),
        "scored": report.scored,
        "baselines": report.baselines,
        "baseline_log_loss": scores.rates.log_loss,
    }


def _left_out(reader: EventReader) -> dict[str, str]:
    names = reader.columns.names
    return {names[place] or f"column {place + 1}": reason for place, reason in reader.columns.left.items()}
