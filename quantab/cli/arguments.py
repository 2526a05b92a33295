"""The flags of every subcommand."""

import argparse
from typing import NoReturn

import quantab
from quantab.cli.messages import UsageError
from quantab.cli.models import MODELS

TIME_FORMATS = ("day-first", "month-first", "s", "ms", "us", "ns", "spreadsheet")
FILE_HELP = (
    "CSV, TSV, JSON Lines, Parquet, Feather, ARFF, a workbook, Vowpal Wabbit or libsvm; compressed, or in an archive "
    "or a folder; several are one stream; - for stdin"
)
EXAMPLES = """examples:
  quantab run readings.csv --delay 20 --plot out.png
  quantab run flights.csv.gz --features dep_delay --time time --label-time label_time
  quantab run payments.csv --time time --id id --labels frauds.csv --label-time reported --default-label ok --ttl 7d
  quantab run readings.csv --model anti-bayes:rate=0.1,p=0.25 --model nearest-mean
"""
SERVE_EXAMPLES = """examples:
  quantab serve state.qtab --classes ok,fraud --default-label ok --ttl 7d --capacity 5000000
  curl localhost:8000/events -d '{"id": "pay-17", "x": {"amount": 41.5, "country": "NO"}}'
  curl localhost:8000/labels -d '{"id": "pay-17", "label": "fraud"}'
"""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if message.endswith("expected one argument"):
            message += " (join one that starts with a hyphen to its flag with =)"
        raise UsageError(f"{message}; see {self.prog} --help")


def build_parser() -> Parser:
    # No abbreviations: each would be a spelling to keep, and a new flag could take it away.
    parser = Parser("quantab", description=quantab.__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"quantab {quantab.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="{demo,run,serve,inspect}", required=True)

    def add(name: str, module: str, summary: str, epilog: str | None = None) -> argparse.ArgumentParser:
        command = commands.add_parser(
            name,
            prog=f"quantab {name}",
            help=summary,
            description=f"{summary.capitalize()}.",
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        command.set_defaults(module=f"quantab.cli.{module}")
        return command

    demo = add("demo", "demo", "see what drift, late labels, spikes and rare frauds do to each model")
    demo.add_argument("--plot", metavar="OUT.png", help="draw the stream and the models' accuracy")
    _add_run_flags(add("run", "run", "replay a file with late labels, and score models on it", EXAMPLES))
    _add_serve_flags(add("serve", "serve", "answer events and take labels from your workers", SERVE_EXAMPLES))
    inspect = add("inspect", "inspection", "say what a snapshot holds")
    inspect.add_argument("state", metavar="STATE", help="a file from --save or quantab.save")
    return parser


def _separator(text: str) -> str:
    mark = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if len(mark) != 1 or not mark.isascii() or mark in "\"'\\\r\n":
        raise argparse.ArgumentTypeError("give one ASCII character that is no quote or backslash, or tab or space")
    return mark


def _time_format(text: str) -> str:
    if text in TIME_FORMATS or "%" in text:
        return text
    raise argparse.ArgumentTypeError(f"give {', '.join(TIME_FORMATS)} or a pattern of strptime, such as %d/%m/%Y")


def _add_run_flags(run: argparse.ArgumentParser) -> None:
    run.usage = "quantab run FILE... [options]"
    run.add_argument("files", metavar="FILE", nargs="+", help=FILE_HELP)

    add = run.add_argument_group("columns").add_argument
    add("--label", metavar="COL", help="the true class (default: label, class or target, else the last column)")
    add("--features", metavar="A,B", help="what the models see (default: the other columns of numbers and words)")
    add("--categories", metavar="A,B", help="columns whose values are names, even if written as numbers")
    add("--exclude", metavar="A,B", help="columns that no model may see")
    add("--text", metavar="COL", help="a column of text to classify: alone, or beside --features and --categories")
    add("--key", metavar="COL", help="keep a separate model for each value of this column")
    add("--time", metavar="COL", help="when each row happened")
    add("--label-time", metavar="COL", help="when each row's label arrived; needs --time")
    add("--weight", metavar="COL", help="how many rows each one counts as in learning")
    add("--id", metavar="COL", help="each row's id, which --labels and a saved run know it by")
    add("--labels", metavar="FILE", help="take --label and --label-time from this file, by --id")

    add = run.add_argument_group("replay").add_argument
    add(
        "--model",
        metavar="NAME",
        action="append",
        help=f"{', '.join(MODELS)}; with parameters as NAME:A=1,B=2; repeat it to compare (default: those that suit)",
    )
    add("--delay", help="how late labels are: rows, such as 20, or with --time a duration, such as 90min (default: 1)")
    add("--ttl", metavar="TIME", help="how long a row waits for its label, such as 7d; needs --time")
    add("--default-label", metavar="A", help="the class of a row that has no label by then; needs --ttl")
    add("--self-train", action="store_true", help="learn from the model's own guesses while labels are out")
    add("--resume", metavar="STATE", help="continue a saved run, with its models, columns and delay")

    add = run.add_argument_group("output").add_argument
    add("--predictions", metavar="OUT.csv", help="write each row's guesses")
    add("--probabilities", action="store_true", help="add each class's probability to --predictions")
    add("--plot", metavar="OUT.png", help="draw the scores over time, calibration, and the fields that matter")
    add("--quick", action="store_true", help="score only the guesses: no log loss, AUC, avg precision or alarms")
    add("--save", metavar="STATE", help="save the models and the labels still due")
    add("--json", action="store_true", help="print the scores as JSON")

    add = run.add_argument_group("when the file is ambiguous, the run stops and names one of these").add_argument
    add("--encoding", metavar="NAME", help="such as cp1252 or utf-16 (default: UTF-8)")
    add("--decimal", choices=("point", "comma"), help="the decimal mark")
    add("--separator", metavar="MARK", type=_separator, help="between the columns: one character, tab or space")
    add("--quote", choices=("double", "single", "none"), help="the quotes around a cell")
    add("--sheet", metavar="NAME", help="the sheet of a workbook (default: the first)")
    forms = f"{', '.join(TIME_FORMATS)}, or a pattern such as '%%d/%%m/%%Y %%H:%%M'"
    add("--time-format", metavar="FORM", type=_time_format, help=forms)
    add("--missing", metavar="WORD", action="append", help="count this value as an empty feature or label; repeatable")
    add("--sort", action="store_true", help="replay in order of --time; holds the file's used columns in memory")


def _add_serve_flags(serve: argparse.ArgumentParser) -> None:
    serve.usage = "quantab serve STATE [options]"
    serve.add_argument("state", metavar="STATE", help="a new file, or one from quantab run --save or quantab.save")

    add = serve.add_argument_group("what to serve; a state that exists must agree with these").add_argument
    add("--model", metavar="NAME", help=f"{', '.join(MODELS)}; with parameters as NAME:A=1,B=2 (default: events)")
    add("--categories", metavar="A,B", help="fields whose values are names, even if sent as numbers")
    add("--text", metavar="A,B", help="fields that hold free text")
    add("--classes", metavar="A,B", help="the labels allowed (default: any)")
    add("--default-label", metavar="A", help="the class of an event that has no label by --ttl")
    add("--keyed", action="store_true", help="keep a separate model for each event's key")
    add("--max-keys", metavar="N", type=int, help="past so many keys, forget the one least recently used")

    add = serve.add_argument_group("these may change at any start").add_argument
    add("--ttl", metavar="TIME", help="how long an event waits for its label, such as 7d")
    add("--capacity", metavar="N", type=int, help="how many events are remembered (a new state: 100000)")
    add("--save-every", metavar="TIME", default="60s", help="the time between snapshots (default: 60s)")
    add("--host", default="127.0.0.1", help="any but loopback needs a token in QUANTAB_TOKEN (default: 127.0.0.1)")
    add("--port", type=int, default=8000, help="0 takes any that is free (default: 8000)")
