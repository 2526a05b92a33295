"""A file has labels, keys and ids as text. This gives a run's live object the values that a service has for them."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from quantab import _core
from quantab._core import Exported
from quantab.snapshot._kinds import rebuild

Reader = Callable[[str], Any]

_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,29})(\.0+)?")  # pandas writes 1 as 1.0 in a column that has blanks
_TRUTHS = {"true": True, "false": False}


def with_names(exported: Exported) -> tuple[Any, dict[str, list[str]]]:
    """Rebuild a Stream or Fleet, and list what it has as text: each "key", "id" and held "label", oldest first."""
    names: dict[str, list[str]] = {"key": [], "id": [], "label": []}

    def noting(found: list[str]) -> Reader:
        def note(text: str) -> str:
            found.append(text)
            return text

        return note

    return _rebuild(exported, {part: noting(found) for part, found in names.items()}), names


def respelled(exported: Exported, classes: Iterable[Any] | None, keys: Reader | None, ids: Reader | None) -> Any:
    """Rebuild a Stream or Fleet with its text turned into values. `exported` is used up."""
    _, names = with_names(exported)
    states = [part.state for part in _nested(exported) if "labels" in part.state]
    default = exported.parameters.get("default_label")
    defaults = _core.unpack(default["$value"]) if default else []
    learned = [label for state in states for label in _core.unpack(state["labels"])]
    spellings = list(dict.fromkeys([*learned, *defaults, *names["label"]]))
    if classes is None:
        labels = as_a_frame_reads(spellings)
    else:
        if isinstance(classes, str | bytes):
            raise TypeError(f"classes must be a list of labels, got {_core.brief(classes)}")
        listed = sorted(classes, key=repr) if isinstance(classes, set | frozenset) else list(classes)
        exported.parameters["classes"] = [_core.plain(label, "a class") for label in listed]
        labels = _matched(spellings, exported.parameters["classes"])
    for state in states:
        state["labels"] = _core.pack([labels[label] for label in _core.unpack(state["labels"])])
    if defaults:
        exported.parameters["default_label"] = labels[defaults[0]]
    chosen = {"key": _converted(names["key"], keys, "keys"), "id": _converted(names["id"], ids, "ids"), "label": labels}
    return _rebuild(exported, {part: values.__getitem__ for part, values in chosen.items()})


def _rebuild(exported: Exported, readers: dict[str, Reader]) -> Any:
    return rebuild(Exported(exported.cls, exported.parameters, {**exported.state, "respell": readers}))


def _nested(exported: Exported) -> Iterator[Exported]:
    yield exported
    for value in exported.parameters.values():
        if isinstance(value, Exported):
            yield from _nested(value)


def _plain_value(text: str) -> int | bool | None:
    whole = _WHOLE.fullmatch(text)
    return int(whole[1]) if whole else _TRUTHS.get(text.lower())


def as_a_frame_reads(texts: list[Any]) -> dict[Any, Any]:
    """All whole numbers, all True and False, or else all text. The key "" of rows without one stays as it is."""
    values = {text: _plain_value(text) if isinstance(text, str) else None for text in texts if text != ""}
    if set(map(type, values.values())) in ({int}, {bool}) and len(set(values.values())) == len(values):
        return {"": "", **values}
    return {text: text for text in texts}


def _converted(texts: list[str], read: Reader | None, name: str) -> dict[str, Any]:
    if read is None:
        return as_a_frame_reads(texts)
    if not callable(read):
        raise TypeError(f"{name} must be a function of the file's text, such as str or int, got {_core.brief(read)}")
    values = {text: text and _core.plain(read(text), name) for text in texts}
    _check_distinct(values, name)
    return values


def _matched(spellings: list[Any], classes: list[Any]) -> dict[Any, Any]:
    by_spelling, by_value = {str(label): label for label in classes}, {label: label for label in classes}
    labels = {text: by_spelling.get(text, by_value.get(_plain_value(str(text)))) for text in spellings}
    for text, label in labels.items():
        if label is None:
            raise ValueError(f"the run has the label {_core.brief(text)}, which is none of {_core.brief(classes)}")
    _check_distinct(labels, "classes")
    return labels


def _check_distinct(values: dict[str, Any], name: str) -> None:
    first: dict[Any, str] = {}
    for text, value in values.items():
        if first.setdefault(value, text) != text:
            raise ValueError(f"{name} would make one of {_core.brief(first[value])} and {_core.brief(text)}")
