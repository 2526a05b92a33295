"""What a run is to do: from the flags, or from the run that it resumes."""

import argparse
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import quantab
from quantab.cli.arguments import TIME_FORMATS
from quantab.cli.lateness import Lateness, parse_duration
from quantab.cli.messages import UsageError, counted, listed, quoted
from quantab.cli.models import take_categories
from quantab.cli.output.time_column import TimeColumn
from quantab.cli.reading.names import LISTS, PARTS, Wanted, gist, split_names
from quantab.cli.terms import Terms
from quantab.evaluation._run import AnyReplay, Run

UNIT_NAMES = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
COLUMNS_SHOWN = 30


@dataclass
class RunSetup:
    """`replays` is empty until `start` has made them, unless the run is resumed."""

    wanted: Wanted
    terms: Terms
    time_format: str | None = None
    missing: list[str] = field(default_factory=list)
    rows_before: int = 0
    latest_time: int | None = None
    replays: dict[str, AnyReplay] = field(default_factory=dict)
    best: str | None = None
    has_label_file: bool = False
    label_time_format: str | None = None  # of that file

    @property
    def first(self) -> AnyReplay:
        """It speaks for all in what they share: the classes, the keys and the labels due."""
        return next(iter(self.replays.values()))

    @property
    def time_column(self) -> TimeColumn | None:
        if self.wanted.time is None or self.latest_time is None:
            return None
        return TimeColumn.of(self.wanted.time, self.time_format, self.latest_time)

    def start(self, subjects: dict[str, Any]) -> None:
        for name, model in subjects.items():
            try:
                self.replays[name] = self.terms.replay(model)
            except (TypeError, ValueError) as error:
                raise UsageError(f"{name}: {error}") from None

    def facts(self, sparse_names: Sequence[str] = ()) -> list[tuple[str, object]]:
        wanted, terms, keys = self.wanted, self.terms, max(replay.keys for replay in self.replays.values())
        form = UNIT_NAMES.get(self.time_format or "", self.time_format)
        alone = not all(isinstance(replay.model, quantab.EventClassifier) for replay in self.replays.values())
        silence = "is given up" if terms.default_label is None else f"is {quoted(terms.default_label)}"
        facts = [
            ("label", wanted.label),
            ("features", listed(wanted.features or (), COLUMNS_SHOWN)),
            (
                "categories",
                wanted.categories and listed(wanted.categories, COLUMNS_SHOWN) + " (only events sees them)" * alone,
            ),
            ("features", wanted.sparse and f"sparse{': ' * bool(sparse_names)}{listed(sparse_names)}"),
            ("text", wanted.text),
            ("key", wanted.key and f"{wanted.key} ({counted(keys, 'key')}, each with its own models and baselines)"),
            ("id", wanted.id),
            ("weight", wanted.weight and f"{wanted.weight} (in learning; the scores count each row once)"),
            ("time", wanted.time and f"{wanted.time}{f' ({form})' if form else ''}"),
            ("delay", f"until {wanted.label_time}" if wanted.label_time else terms.lateness),
            ("ttl", terms.ttl and f"{Lateness('times', terms.ttl)}, after which a row without a label {silence}"),
            ("learning", terms.self_train and "from its own guesses too, while labels are out"),
        ]
        return [(name, value) for name, value in facts if value]

    def save(self, path: str) -> None:
        settings = {
            "columns": self.wanted.as_json(),
            "time_format": self.time_format,
            "missing": self.missing,
            "rows": self.rows_before,
            "latest_time": self.latest_time,
            "best": self.best,
            "label_file": self.has_label_file,
            "label_time_format": self.label_time_format,
        }
        quantab.save(Run(self.replays, settings), path)

    @classmethod
    def of(cls, run: Run) -> "RunSetup":
        try:
            settings = run._settings
            setup = cls(
                Wanted(**settings["columns"]),
                Terms.of(next(iter(run._replays.values()))),
                settings["time_format"],
                list(settings["missing"]),
                settings["rows"],
                settings["latest_time"],
                run._replays,
                settings.get("best"),
                bool(settings.get("label_file")),
                settings.get("label_time_format"),
            )
            if setup._is_sound():
                return setup
        except (KeyError, TypeError, StopIteration):
            pass
        raise quantab.SnapshotError("the snapshot is corrupt or altered: the run's settings make no sense")

    def _is_sound(self) -> bool:
        wanted, terms, timing = self.wanted, self.terms, self.terms.lateness.timing
        named = [name for part in PARTS if (name := getattr(wanted, part)) is not None]
        named += [name for part in LISTS for name in getattr(wanted, part) or ()]
        forms: list[Any] = [self.time_format, self.label_time_format]
        return (
            all(isinstance(text, str) for text in [*named, *self.missing, terms.default_label or ""])
            and all(type(number) is int and abs(number) < 2**63 for number in (self.rows_before, self.latest_time or 0))
            and all(form in (None, *TIME_FORMATS) or "%" in str.strip(form) for form in forms)
            and self.best in (None, *self.replays)
            and ((timing == "rows" and not terms.ttl) or wanted.time is not None)
            and (timing == "label_times") == (wanted.label_time is not None)
            and terms.keyed == (wanted.key is not None)
            and terms.live == bool(terms.ttl or wanted.id is not None)
            and all(Terms.of(replay) == terms for replay in self.replays.values())
        )


def make_setup(options: argparse.Namespace) -> RunSetup:
    lists: dict[str, Any] = {part: split_names(getattr(options, part), f"--{part}") for part in LISTS}
    wanted = Wanted(**lists, **{part: getattr(options, part, None) for part in PARTS})
    lateness = None if options.delay is None else Lateness.parse(options.delay)
    ttl = None if options.ttl is None else parse_duration(options.ttl, "--ttl")
    default = None if options.default_label is None else unicodedata.normalize("NFC", options.default_label.strip())
    if options.resume:
        setup = _resumed(options, wanted, lateness, ttl, default)
    else:
        live = ttl is not None or wanted.id is not None
        terms = Terms(
            _checked_lateness(wanted, lateness), wanted.key is not None, options.self_train, live, ttl, default
        )
        _check_terms(terms, wanted)
        setup = RunSetup(wanted, terms, has_label_file=options.labels is not None)
    if options.sort and setup.wanted.time is None:
        raise UsageError("--sort needs --time, the column to sort by")
    if options.labels is not None and setup.wanted.id is None:
        raise UsageError("--labels needs --id, the column that both files have")
    # Older versions of argparse read --missing=-- as an empty list.
    setup.missing = ["--" if word == [] else word for word in options.missing or ()] or setup.missing
    setup.time_format = options.time_format or setup.time_format
    setup.label_time_format = options.time_format or setup.label_time_format
    return setup


def _checked_lateness(wanted: Wanted, lateness: Lateness | None) -> Lateness:
    if wanted.label_time is not None:
        if lateness:
            raise UsageError("give --delay or --label-time, not both")
        lateness = Lateness("label_times")
    if lateness and lateness.timing != "rows" and wanted.time is None:
        cause = "--label-time" if wanted.label_time is not None else f"a --delay of {lateness}"
        raise UsageError(f"{cause} needs --time, the column that says when each row happened")
    return lateness or Lateness()


def _check_terms(terms: Terms, wanted: Wanted) -> None:
    if terms.default_label == "":
        raise UsageError("--default-label needs the name of a class")
    if terms.default_label is not None and terms.ttl is None:
        raise UsageError("--default-label needs --ttl, which is how long a report may take, such as 7d")
    if terms.ttl is not None and wanted.time is None:
        raise UsageError("--ttl needs --time, the column that says when each row happened")
    if terms.ttl is not None and terms.lateness.timing == "times" and terms.lateness.delay > terms.ttl:
        raise UsageError(f"a --delay of {terms.lateness} is longer than --ttl, so every label would come too late")
    if terms.live and terms.keyed and terms.self_train:
        raise UsageError("--self-train with --key cannot be combined with --ttl or --id")


def _resumed(
    options: argparse.Namespace, wanted: Wanted, lateness: Lateness | None, ttl: float | None, default: str | None
) -> RunSetup:
    """The saved run settles everything. Flags may repeat what it says, so that one command serves every part."""
    run = quantab.load(options.resume)
    if not isinstance(run, Run):
        raise UsageError(f"--resume needs a file from --save, but {options.resume} holds a {type(run).__name__}")
    if run._has_served:
        raise UsageError(f"--resume {options.resume}: that run has since been in service, which a file cannot continue")
    setup = RunSetup.of(run)
    terms = setup.terms

    def check(flag: str, same: bool, saved: object) -> None:
        if not same:
            raise UsageError(f"{flag} differs from the saved run, which has {saved or 'none'}; leave the flag out")

    def gists(names: Sequence[str] | None) -> set[str]:
        return set(map(gist, names or ()))

    for part, flag in PARTS.items():
        given, saved = getattr(wanted, part), getattr(setup.wanted, part)
        check(flag, given is None or gist(given) == gist(saved or ""), saved)
    features, categories = list(setup.wanted.features or ()), list(setup.wanted.categories or ())
    named = gists(wanted.categories)
    numbers = gists(wanted.features) - gists(categories) - named
    check("--features", not wanted.features or numbers == gists(features), listed(features))
    # Without the model events, a column of categories is only left out.
    unused = not take_categories(list(setup.replays)) and not named & gists(features)
    check("--categories", unused or named <= gists(categories), listed(categories))
    check("--exclude", not gists(wanted.exclude) & gists(features + categories), "that column in use")
    check("--delay", lateness in (None, terms.lateness), terms.lateness)
    check("--ttl", ttl in (None, terms.ttl), terms.ttl and Lateness("times", terms.ttl))
    check("--default-label", default in (None, terms.default_label), terms.default_label)
    check("--self-train", terms.self_train or not options.self_train, None)
    check("--model", not options.model or set(options.model) == set(setup.replays), listed(list(setup.replays)))
    check("--labels", setup.has_label_file or options.labels is None, "its labels beside the events")
    if setup.has_label_file and options.labels is None:
        raise UsageError("the saved run takes its labels from a second file; name this part's with --labels")
    return setup
