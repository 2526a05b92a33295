"""`quantab run`: a file through the models, and all that the flags ask of it."""

import argparse
import json
import os
from contextlib import ExitStack, closing
from dataclasses import replace

from quantab.cli import models
from quantab.cli.alarms import Alarms, Spell
from quantab.cli.late_labels import add_late_labels
from quantab.cli.messages import UsageError, plain_warnings, quoted, warn
from quantab.cli.output import results
from quantab.cli.output.predictions import Predictions
from quantab.cli.output.progress import progress_bar
from quantab.cli.output.trace import Trace
from quantab.cli.playback import Counts, Playback
from quantab.cli.reading.doubts import KeyCheck, LabelCheck
from quantab.cli.reading.label_file import LabelFile
from quantab.cli.reading.reader import EventReader
from quantab.cli.reading.source import Spelling
from quantab.cli.run_setup import RunSetup, make_setup
from quantab.cli.scores import Scores, best_of
from quantab.evaluation._live_replay import LiveReplay
from quantab.snapshot._container import MAGIC

DECIMAL_MARKS = {"point": ".", "comma": ",", None: None}
QUOTES = {"double": '"', "single": "'", "none": "", None: None}


def command(options: argparse.Namespace) -> None:
    _check_outputs(options)
    setup = make_setup(options)
    with ExitStack() as cleanup:
        cleanup.enter_context(plain_warnings())
        reader = _open(setup, options, cleanup)
        if not setup.replays:  # else the models know the columns by the names that the first part gave them
            setup.wanted = reader.taken()
            setup.start(models.build(options.model or models.suited(setup.wanted), setup.wanted))
        elif reader.label_file:
            _hand_over_labels(setup, reader.label_file)
        counts, spells = _replay(setup, reader, options, cleanup)
    scores = {name: Scores.of(replay) for name, replay in setup.replays.items()}
    if not any(model.report.scored for model in scores.values()) and reader.has_labels:
        start = "label had arrived" if setup.terms.default_label is None else "row's --ttl had passed"
        warn(f"no row was scored, since none with a label came after the first {start}")
    # Last of all, so that a run which fails can be tried again from the state that it resumed.
    if options.save:
        setup.rows_before += counts.rows
        setup.best = best_of(scores) or setup.best
        setup.save(options.save)
    if options.json:
        print(json.dumps(results.as_json(setup, reader, counts, scores, spells)))
    else:
        results.print_results(setup, reader, counts, scores, spells)


def _open(setup: RunSetup, options: argparse.Namespace, cleanup: ExitStack) -> EventReader:
    terms, label_file = setup.terms, None
    spelling = Spelling(
        options.encoding,
        DECIMAL_MARKS[options.decimal],
        setup.time_format,
        setup.missing,
        options.sort,
        options.separator,
        QUOTES[options.quote],
        options.sheet,
    )
    if options.labels is not None:
        its_own = replace(spelling, time_format=setup.label_time_format)
        label_file = LabelFile(options.labels, setup.wanted, its_own, cleanup, terms.default_label)
        setup.label_time_format = label_file.time_format
    return EventReader(
        options.files,
        setup.wanted,
        spelling,
        cleanup,
        timed_delay=terms.lateness.timing == "times" or terms.ttl is not None,
        with_categories=models.take_categories(list(setup.replays) or options.model),
        resumed=bool(setup.replays),
        default_label=terms.default_label,
        label_file=label_file,
    )


def _hand_over_labels(setup: RunSetup, label_file: LabelFile) -> None:
    """This part's labels may be for the rows of earlier parts."""
    for replay in setup.replays.values():
        assert isinstance(replay, LiveReplay)
        if add_late_labels(replay, label_file.join) and setup.wanted.weight is not None:
            warn("the labels for rows of earlier parts are learned with a --weight of 1")


def _replay(
    setup: RunSetup, reader: EventReader, options: argparse.Namespace, cleanup: ExitStack
) -> tuple[Counts, list[Spell] | None]:
    wanted, default = setup.wanted, setup.terms.default_label
    features, categories = list(wanted.features or ()), wanted.categories or ()
    playback = Playback(setup.replays, features, categories, probabilities=not options.quick)
    alarms = None if options.quick else Alarms(setup.replays, features, categories, setup.rows_before)
    labels = LabelCheck(wanted.label or "", [*setup.first.model.classes, *filter(None, [default])])
    keys = KeyCheck()
    trace = Trace(setup.replays, features, setup.rows_before, categories, wanted.text) if options.plot else None
    predictions = None
    if options.predictions:
        shape = {"keyed": setup.terms.keyed, "probabilities": options.probabilities}
        predictions = Predictions(options.predictions, list(setup.replays), setup.rows_before, cleanup, **shape)

    default_is_met = default is None or bool(setup.rows_before)
    with progress_bar(reader.likely_rows) as show_progress, closing(reader.chunks(after=setup.latest_time)) as chunks:
        for chunk in chunks:
            labels.see(chunk.labels, chunk.rows)
            default_is_met = default_is_met or default in chunk.labels.values
            if chunk.keys:
                keys.see(chunk.keys)
            for part in playback.pieces(chunk):
                if alarms:
                    alarms.watch(part)
                for piece in trace.pieces(part) if trace else [part]:
                    guesses = playback.play(piece)
                    if alarms:
                        alarms.score(guesses)
                    if trace:
                        trace.add(piece, guesses)
                    if predictions:
                        predictions.write(piece, guesses)
                    show_progress(playback.counts.rows)
    counts = playback.counts
    if not counts.rows:
        raise UsageError("every row is empty in the columns that the run uses")
    labels.finish()
    if not (default_is_met or counts.unlabelled):
        warn(f"--default-label {quoted(default)} is the class of no row, and every row has a label; is it misspelt?")
    if reader.label_file and reader.label_file.unknown and counts.unlabelled == counts.rows:
        warn("no row has an id that is in --labels; ids are text, so 007 is not 7")
    if wanted.key is not None:
        keys.finish(wanted.key, setup.first.keys, setup.rows_before + counts.rows)
    setup.time_format = reader.times.form
    setup.latest_time = None if wanted.time is None else reader.latest_time
    if predictions:
        predictions.finish()
    spells = alarms.spells() if alarms else None
    if trace:
        from quantab.cli.output import plot

        plot.draw(trace, options.plot, time=setup.time_column, spells=spells or [])
    return counts, spells


def _check_outputs(options: argparse.Namespace) -> None:
    """Find a bad path now, not after a long run."""
    if options.probabilities and options.predictions is None:
        raise UsageError("--probabilities needs --predictions, the file to write them to")
    if options.quick and (options.probabilities or options.plot):
        raise UsageError("--quick works out no probabilities, which --probabilities and --plot need")
    inputs = [*options.files, *filter(None, [options.labels])]
    if inputs.count("-") > 1:
        raise UsageError("standard input can be read only once, as the events or as --labels")
    taken = {os.path.realpath(path): "the input" for path in inputs}
    folders = tuple(os.path.join(path, "") for path in taken if os.path.isdir(path))
    for flag in ("save", "resume", "predictions", "plot"):
        path = getattr(options, flag)
        if path is None:
            continue
        if path in ("", "-"):
            raise UsageError(f"--{flag} needs the name of a file")
        real = os.path.realpath(path)
        if flag != "resume":
            if real in taken:
                raise UsageError(f"--{flag} {path} would overwrite {taken[real]}")
            if real.startswith(folders):
                raise UsageError(f"--{flag} {path} is in a folder of input, where it would be read as a table")
            if os.path.isdir(path):
                raise UsageError(f"--{flag} {path} is a folder; name a file")
            if not os.path.exists(path) and not os.access(os.path.dirname(real), os.W_OK):
                raise UsageError(f"--{flag} {path}: its folder does not exist, or may not be written to")
        taken.setdefault(real, f"the file of --{flag}")
    if options.save and os.path.isfile(options.save):
        with open(options.save, "rb") as file:
            if not MAGIC.startswith(file.read(len(MAGIC))):
                raise UsageError(f"--save {options.save} would overwrite a file that is not a snapshot; name another")
    if options.plot:
        from quantab.cli.output import plot

        plot.check_path(options.plot)
