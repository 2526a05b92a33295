"""What a run is to do: from the flags, or from the run that it resumes."""

import argparse
import csv
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from typing import Any

import quantab
from quantab.cli.arguments import TIME_FORMATS
from quantab.cli.lateness import Lateness
from quantab.cli.messages import UsageError, counted, listed
from quantab.cli.reading.names import PARTS, Wanted, gist
from quantab.evaluation._replay import Replay
from quantab.evaluation._run import Run

UNIT_NAMES = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}


@dataclass
class RunSetup:
    """`replays` is empty until `start` has made them, unless the run is resumed."""

    wanted: Wanted
    lateness: Lateness
    self_train: bool
    time_format: str | None
    missing: list[str]
    rows_before: int = 0
    latest_time: int | None = None
    replays: dict[str, Replay] = field(default_factory=dict)

    @property
    def first(self) -> Replay:
        """It speaks for all in what they share: the classes, the keys, the labels due and the rows scored."""
        return next(iter(self.replays.values()))

    def start(self, subjects: dict[str, Any]) -> None:
        for name, model in subjects.items():
            try:
                self.replays[name] = Replay(
                    model,
                    delay=self.lateness.delay,
                    timing=self.lateness.timing,
                    keyed=self.wanted.key is not None,
                    self_train=self.self_train,
                )
            except (TypeError, ValueError) as error:
                raise UsageError(f"{name}: {error}") from None

    def facts(self) -> list[tuple[str, object]]:
        wanted, keys = self.wanted, self.first.keys
        form = UNIT_NAMES.get(self.time_format or "", self.time_format)
        facts = [
            ("label", wanted.label),
            ("features", listed(wanted.features or ())),
            ("text", wanted.text),
            ("key", wanted.key and f"{wanted.key} ({counted(keys, 'key')}, each with its own models and baselines)"),
            ("time", wanted.time and f"{wanted.time}{f' ({form})' if form else ''}"),
            ("delay", f"until {wanted.label_time}" if wanted.label_time else self.lateness),
            ("learning", self.self_train and "from its own guesses too, while labels are out"),
        ]
        return [(name, value) for name, value in facts if value]

    def save(self, path: str) -> None:
        settings = {
            "columns": asdict(self.wanted),
            "time_format": self.time_format,
            "missing": self.missing,
            "rows": self.rows_before,
            "latest_time": self.latest_time,
        }
        quantab.save(Run(self.replays, settings), path)

    @classmethod
    def of(cls, run: Run) -> "RunSetup":
        try:
            settings, first = run._settings, next(iter(run._replays.values()))
            setup = cls(
                Wanted(**settings["columns"]),
                Lateness.of(first),
                first.self_trains,
                settings["time_format"],
                list(settings["missing"]),
                settings["rows"],
                settings["latest_time"],
                run._replays,
            )
            if setup._is_sound():
                return setup
        except (KeyError, TypeError, StopIteration):
            pass
        raise quantab.SnapshotError("the snapshot is corrupt or altered: the run's settings make no sense")

    def _is_sound(self) -> bool:
        wanted, timing = self.wanted, self.lateness.timing
        named = [name for part in PARTS if (name := getattr(wanted, part)) is not None]
        return (
            all(isinstance(text, str) for text in [*named, *(wanted.features or ()), *self.missing])
            and all(type(number) is int and abs(number) < 2**63 for number in (self.rows_before, self.latest_time or 0))
            and self.time_format in (None, *TIME_FORMATS)
            and (timing == "rows" or wanted.time is not None)
            and (timing == "label_times") == (wanted.label_time is not None)
            and all(
                Lateness.of(replay) == self.lateness and replay.has_keys == (wanted.key is not None)
                for replay in self.replays.values()
            )
        )


def make_setup(options: argparse.Namespace) -> RunSetup:
    features = None
    if options.features is not None:
        names = chain.from_iterable(csv.reader(options.features.splitlines(), skipinitialspace=True))
        features = [name.strip() for name in names if name.strip()]
        if not features:
            raise UsageError("--features names no column")
    wanted = Wanted(features, **{part: getattr(options, part) for part in PARTS})
    lateness = None if options.delay is None else Lateness.parse(options.delay)
    if options.resume:
        setup = _resumed(options, wanted, lateness)
    else:
        setup = RunSetup(wanted, _checked_lateness(wanted, lateness), options.self_train, None, [])
    if options.sort and setup.wanted.time is None:
        raise UsageError("--sort needs --time, the column to sort by")
    # Older versions of argparse read --missing=-- as an empty list.
    missing = ["--" if word == [] else word for word in options.missing or ()]
    return replace(setup, time_format=options.time_format or setup.time_format, missing=missing or setup.missing)


def _checked_lateness(wanted: Wanted, lateness: Lateness | None) -> Lateness:
    if wanted.text and wanted.features:
        raise UsageError("give --text or --features, not both")
    if wanted.text and wanted.key:
        raise UsageError("give --text or --key, not both: only models of numbers can be kept for each key")
    if wanted.label_time is not None:
        if lateness:
            raise UsageError("give --delay or --label-time, not both")
        lateness = Lateness("label_times")
    if lateness and lateness.timing != "rows" and wanted.time is None:
        cause = "--label-time" if wanted.label_time is not None else f"a --delay of {lateness}"
        raise UsageError(f"{cause} needs --time, the column that says when each row happened")
    return lateness or Lateness()


def _resumed(options: argparse.Namespace, wanted: Wanted, lateness: Lateness | None) -> RunSetup:
    """The saved run settles everything. Flags may repeat what it says, so that one command serves every part."""
    run = quantab.load(options.resume)
    if not isinstance(run, Run):
        raise UsageError(f"--resume needs a file from --save, but {options.resume} holds a {type(run).__name__}")
    setup = RunSetup.of(run)

    def check(flag: str, same: bool, saved: object) -> None:
        if not same:
            raise UsageError(f"{flag} differs from the saved run, which has {saved or 'none'}; leave the flag out")

    for part, flag in PARTS.items():
        given, saved = getattr(wanted, part), getattr(setup.wanted, part)
        check(flag, given is None or gist(given) == gist(saved or ""), saved)
    saved = setup.wanted.features or []
    check("--features", not wanted.features or {*map(gist, wanted.features)} == {*map(gist, saved)}, listed(saved))
    check("--delay", lateness in (None, setup.lateness), setup.lateness)
    check("--self-train", setup.self_train or not options.self_train, None)
    check("--model", not options.model or set(options.model) == set(setup.replays), listed(list(setup.replays)))
    return setup
