"""`quantab run`: a file through the models, and all that the flags ask of it."""

import argparse
import json
import os
from contextlib import ExitStack, closing

from quantab.cli import models, results
from quantab.cli.messages import UsageError, warn
from quantab.cli.playback import Counts, Playback
from quantab.cli.predictions import Predictions
from quantab.cli.progress import progress_bar
from quantab.cli.reading.doubts import KeyCheck, LabelCheck
from quantab.cli.reading.reader import EventReader, Spelling
from quantab.cli.run_setup import RunSetup, make_setup
from quantab.cli.trace import Trace
from quantab.snapshot._container import MAGIC

DECIMAL_MARKS = {"point": ".", "comma": ",", None: None}


def command(options: argparse.Namespace) -> None:
    _check_outputs(options)
    setup = make_setup(options)
    spelling = Spelling(
        options.encoding, DECIMAL_MARKS[options.decimal], setup.time_format, setup.missing, options.sort
    )
    with ExitStack() as cleanup:
        reader = EventReader(
            options.file, setup.wanted, spelling, cleanup, timed_delay=setup.lateness.timing == "times"
        )
        setup.wanted = reader.columns.by_name()
        if not setup.replays:
            features = len(reader.columns.features)
            setup.start(models.build(options.model or models.suited(features), features))
        counts = _replay(setup, reader, options, cleanup)
    # Last of all, so that a run which fails can be tried again from the state that it resumed.
    if options.save:
        setup.rows_before += counts.rows
        setup.save(options.save)
    if options.json:
        print(json.dumps(results.as_json(setup, reader, counts)))
    else:
        results.print_results(setup, reader, counts)


def _replay(setup: RunSetup, reader: EventReader, options: argparse.Namespace, cleanup: ExitStack) -> Counts:
    features = list(setup.wanted.features or ())
    playback = Playback(setup.replays, features)
    labels = LabelCheck(setup.wanted.label or "", setup.first.model.classes)
    keys = KeyCheck()
    trace = Trace(setup.replays, features, setup.rows_before) if options.plot else None
    predictions = None
    if options.predictions:
        keyed = setup.wanted.key is not None
        predictions = Predictions(options.predictions, list(setup.replays), setup.rows_before, cleanup, keyed=keyed)

    with progress_bar(reader.likely_rows) as show_progress, closing(reader.chunks(after=setup.latest_time)) as chunks:
        for chunk in chunks:
            labels.see(chunk.labels, chunk.rows)
            if chunk.keys:
                keys.see(chunk.keys)
            for piece in trace.pieces(chunk) if trace else [chunk]:
                guesses = playback.play(piece)
                if trace:
                    trace.add(piece, guesses)
                if predictions:
                    predictions.write(piece, guesses)
            show_progress(playback.counts.rows)
    if not playback.counts.rows:
        raise UsageError("every row is empty in the columns that the run uses")
    labels.finish()
    if setup.wanted.key is not None:
        keys.finish(setup.wanted.key, setup.first.keys, setup.rows_before + playback.counts.rows)
    setup.time_format = reader.times.form
    setup.latest_time = None if setup.wanted.time is None else reader.latest_time
    if not setup.first.report().scored:
        warn("no row was scored, since none with a label came after the first label had arrived")
    if trace:
        from quantab.cli import plot

        plot.draw(trace, options.plot)
    return playback.counts


def _check_outputs(options: argparse.Namespace) -> None:
    """Find a bad path now, not after a long run."""
    taken = {os.path.realpath(options.file): "the input"}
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
        from quantab.cli import plot

        plot.check_path(options.plot)
