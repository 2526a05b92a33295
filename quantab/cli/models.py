"""Models by the names that --model takes."""

from collections.abc import Sequence
from typing import Any

import quantab
from quantab import _core
from quantab.cli.messages import UsageError, listed, quoted, tell
from quantab.cli.reading.names import Wanted

MODELS: dict[str, Any] = {
    "auto": quantab.AutoClassifier,
    "anti-bayes": quantab.AntiBayes,
    "nearest-mean": quantab.NearestMean,
    "naive-bayes": quantab.NaiveBayes,
    "pool": quantab.ConceptPool,
    "events": quantab.EventClassifier,
    "text": quantab.TextClassifier,
}
FIELD_FLAGS = {"categories": "--categories", "texts": "--text"}
INNER_MODELS = ("base", "model")  # parameters that take a model's name


def take_categories(specs: Sequence[str] | None) -> bool:
    """Whether one of these models does; the default ones do."""
    return not specs or any(_kind(spec.partition(":")[0]) is quantab.EventClassifier for spec in specs)


def suited(columns: Wanted) -> list[str]:
    """The models to compare when the user names none."""
    if columns.text and not _fields(columns) and not columns.weight:
        return ["text"]
    if columns.text or columns.sparse:
        return ["events"]
    features = len(columns.features or ())
    names = ["auto", "anti-bayes", "nearest-mean"] * (features > 0) + ["naive-bayes", "pool"] * (features > 1)
    if columns.weight and (unable := [name for name in names if not _takes_weights(MODELS[name]())]):
        tell(f"Left out {listed(unable)}, which cannot take --weight.")
        names = [name for name in names if name not in unable]
    if names and _fields(columns) > _core.FIELD_LIMIT:
        tell(f"Left out events, which takes up to {_core.FIELD_LIMIT:,} columns.")
        return names
    return [*names, "events"]


def build(specs: Sequence[str], columns: Wanted) -> dict[str, Any]:
    """Make a model of each NAME or NAME:A=1,B=2."""
    models = {}
    for spec in specs:
        try:
            model = _parse(spec)
            _check_input(model, columns)
            if isinstance(model, quantab.EventClassifier):  # so that a service may send a category as a number
                model = with_fields(model, columns.categories, [columns.text] if columns.text else None)
            models[spec] = model
        except (TypeError, ValueError, OverflowError) as error:
            raise UsageError(f"--model {quoted(spec)}: {error}") from None
    return models


def make(spec: str) -> Any:
    try:
        return _parse(spec)
    except (TypeError, ValueError, OverflowError) as error:
        raise UsageError(f"--model {quoted(spec)}: {error}") from None


def with_fields(model: Any, categories: Sequence[str] | None, texts: Sequence[str] | None) -> Any:
    return quantab.EventClassifier(**{**model._parameters(), "categories": categories or (), "texts": texts or ()})


def describes(spec: str, model: Any) -> bool:
    """Whether a model is of this kind, and has the parameters that are named."""
    made = make(spec)
    wanted, found = made._parameters(), model._parameters()
    named = {setting.partition("=")[0].strip().replace("-", "_") for setting in spec.partition(":")[2].split(",")}
    return type(made) is type(model) and all(repr(wanted[name]) == repr(found[name]) for name in named & set(wanted))


def _kind(name: str) -> Any:
    return MODELS.get(name.strip().lower().replace("_", "-"))


def _fields(columns: Wanted) -> int:
    return len(columns.features or ()) + len(columns.categories or ())


def _takes_weights(model: Any) -> bool:
    try:
        _core.checked_weights(model, [2.0], 1)
    except ValueError:
        return False
    return True


def _parse(spec: str) -> Any:
    name, _, listing = spec.partition(":")
    settings = [setting.partition("=") for setting in listing.split(",") if setting.strip()]
    if not all(equals for _, equals, _ in settings):
        raise ValueError(f"write parameters as {name}:A=1,B=2")
    return _make(name, {key.strip().replace("-", "_"): value.strip() for key, _, value in settings})


def _check_input(model: Any, columns: Wanted) -> None:
    reads_text = isinstance(model, quantab.TextClassifier)
    if columns.sparse and not isinstance(model, quantab.EventClassifier):
        raise ValueError("it cannot take the sparse features of Vowpal Wabbit or libsvm, as --model events can")
    if reads_text and not columns.text:
        raise ValueError("it needs --text, the column to read")
    if isinstance(model, quantab.EventClassifier):
        if _fields(columns) > _core.FIELD_LIMIT:
            raise ValueError(f"it takes up to {_core.FIELD_LIMIT:,} columns; choose some with --features")
    elif not (reads_text or columns.features) and columns.text:
        raise ValueError("it takes numbers, not --text; to give it each text's score, write text:model=NAME")
    elif not (reads_text or columns.features):
        raise ValueError("it takes numbers, and the run has only categories, which --model events takes")
    if columns.weight and not _takes_weights(model):
        raise ValueError("it cannot take --weight, as --model events can")


def _make(name: str, settings: dict[str, str]) -> Any:
    kind = _kind(name)
    if kind is None:
        raise ValueError(f"no model is called {quoted(name)}; give --model once for each of {listed(list(MODELS))}")
    for parameter, flag in FIELD_FLAGS.items():
        if kind is quantab.EventClassifier and parameter in settings:
            raise ValueError(f"name its {parameter} with {flag}")
    known = [parameter for parameter in kind()._parameters() if parameter not in FIELD_FLAGS]
    parameters = {}
    for key, text in settings.items():
        outer, dot, _ = key.partition(".")
        if outer not in known or (dot and outer not in INNER_MODELS):
            raise ValueError(f"{name} has no parameter {quoted(key)}; it has {listed(known, 20) or 'none'}")
        if outer not in settings:
            raise ValueError(f"{key} needs {outer}=NAME as well")
        if key in INNER_MODELS:
            inner = {path.partition(".")[2]: value for path, value in settings.items() if path.startswith(f"{key}.")}
            parameters[key] = _make(text, inner)
        elif not dot:
            parameters[key] = text.split("+") if key == "keywords" else _value(text)
    return kind(**parameters)


def _value(text: str) -> Any:
    word = text.lower()
    if word in ("none", "true", "false"):
        return {"none": None, "true": True, "false": False}[word]
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            pass
    return text
