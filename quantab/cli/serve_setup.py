"""What `quantab serve` is to serve: from the flags, from its state, or from both where they agree."""

import argparse
from collections.abc import Iterable
from typing import Any

import quantab
from quantab import _core
from quantab.cli import models
from quantab.cli.lateness import parse_duration
from quantab.cli.messages import UsageError, listed, quoted
from quantab.cli.reading.names import split_names
from quantab.evaluation._respelling import as_a_frame_reads
from quantab.evaluation._run import Run


class ServeSetup:
    def __init__(self, options: argparse.Namespace) -> None:
        self.state: str = options.state
        self.save_every = parse_duration(options.save_every, "--save-every")
        self._options = options
        self._classes = split_names(options.classes, "--classes", "class")
        self._categories = split_names(options.categories, "--categories", "field")
        self._texts = split_names(options.text, "--text", "field")
        self._default = None if options.default_label is None else options.default_label.strip()
        if self._default == "":
            raise UsageError("--default-label needs the name of a class")
        self._sizes: dict[str, Any] = {}
        if options.ttl is not None:
            self._sizes["ttl"] = parse_duration(options.ttl, "--ttl")
        if options.capacity is not None:
            self._sizes["capacity"] = options.capacity

    def adopt(self, held: Any) -> Any:
        """Give the live object for what the state holds, which is None if there is no such file."""
        if held is None:
            return self._around(self._new_model())
        if isinstance(held, _core.Classifier):
            self._check_model(held)
            return self._around(held)
        live = self._from_run(held) if isinstance(held, Run) else held
        if not isinstance(live, quantab.Stream | quantab.Fleet):
            raise UsageError(f"{self.state} holds a {type(held).__name__}, which cannot be served")
        self._check_live(live)
        if changes := {name: size for name, size in self._sizes.items() if size != getattr(live, name)}:
            live.resize(**changes)
        return live

    def _new_model(self) -> Any:
        model = models.make("events" if self._options.model is None else self._options.model)
        if self._categories is None and self._texts is None:
            return model
        if not isinstance(model, quantab.EventClassifier):
            raise UsageError(f"{'--categories' if self._categories else '--text'} needs --model events")
        return models.with_fields(model, self._categories, self._texts)

    def _around(self, model: Any) -> Any:
        options = self._options
        if self._default is not None and "ttl" not in self._sizes:
            raise UsageError("--default-label needs --ttl, which is how long a report may take, such as 7d")
        if options.max_keys is not None and not options.keyed:
            raise UsageError("--max-keys needs --keyed")
        labels = self._labels(model.classes)
        classes = self._classes and [labels[name] for name in self._classes]
        settings = {**self._sizes, "classes": classes, "default_label": labels.get(self._default)}
        if options.keyed:
            return quantab.Fleet(model, max_keys=options.max_keys, **settings)
        return quantab.Stream(model, **settings)

    def _labels(self, known: Iterable[Any]) -> dict[Any, Any]:
        """The flags' labels as values: those of a trained model that are spelt so, else as a run reads a file's."""
        spelt = {_spelling(label): label for label in known}
        names = [*(self._classes or ()), *filter(None, [self._default])]
        if any(isinstance(label, str) for label in spelt.values()):
            return {name: spelt.get(name, name) for name in names}
        return {name: spelt.get(name, value) for name, value in as_a_frame_reads(names).items()}

    def _from_run(self, run: Run) -> Any:
        if run._has_served or self._classes is None:
            return run.live(self._options.model)
        labels = self._labels(())
        return run.live(self._options.model, classes=[labels[name] for name in self._classes])

    def _check_live(self, live: Any) -> None:
        saved, options = live._parameters(), self._options
        self._check_model(saved["model"])
        self._check("--keyed", isinstance(live, quantab.Fleet) or not options.keyed, "one model for all")
        self._check("--max-keys", options.max_keys in (None, saved.get("max_keys")), saved.get("max_keys"))
        classes, default = saved["classes"] or (), saved["default_label"]
        self._check("--classes", self._classes is None or _same(self._classes, classes), listed(classes))
        same_default = self._default is None or (default is not None and _same([self._default], [default]))
        self._check("--default-label", same_default, None if default is None else quoted(default))

    def _check_model(self, model: Any) -> None:
        if self._options.model is not None:
            self._check("--model", models.describes(self._options.model, model), repr(model))
        for (parameter, flag), named in zip(models.FIELD_FLAGS.items(), (self._categories, self._texts), strict=True):
            saved = model._parameters().get(parameter, ())
            self._check(flag, set(named or ()) <= set(saved), listed(saved))

    def _check(self, flag: str, agrees: bool, saved: object) -> None:
        if not agrees:
            raise UsageError(f"{flag} differs from {self.state}, which has {saved or 'none'}; leave the flag out")


def _spelling(label: Any) -> str:
    return str(label).lower() if isinstance(label, bool) else str(label)


def _same(names: list[str], labels: Iterable[Any]) -> bool:
    return set(names) == set(map(_spelling, labels)) or set(as_a_frame_reads(names).values()) == set(labels)
