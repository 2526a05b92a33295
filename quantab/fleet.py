"""One model for each key, side by side in compiled memory."""

from typing import Any

from quantab import _core
from quantab.snapshot._kinds import kind, rebuild
from quantab.stream import HealthReading, Setting, Stats

__all__ = ["Fleet"]


@kind("Fleet")
@_core.quick_calls
class Fleet(_core.FleetBase):
    """A `Stream` with its own copy of `model` for each key. Ids are unique across keys.

    Past `max_keys`, the key that was least recently classified or trained goes, and its pending events with it.

    >>> fleet = Fleet(AntiBayes())
    >>> fleet.classify("pump-7", 1, 0.4)
    >>> fleet.label(1, "idle")
    <Outcome.WRONG: 'wrong'>
    >>> list(fleet), fleet["pump-7"].classes
    (['pump-7'], ('idle',))
    """

    __slots__ = ("__weakref__",)  # so that setting `capacity` or `ttl` fails, instead of doing nothing

    capacity = Setting[int]()
    ttl = Setting[float | None]()
    health = HealthReading()

    @property
    def stats(self) -> Stats:
        return Stats(**self._stats())

    @property
    def tokenizer(self) -> Any:
        """That of a fleet of `TextClassifier`s, for all keys. If it is your own, set it again after loading."""
        if (template := self._text_template()) is not None:
            return template.tokenizer
        if "tokenizer" not in getattr(self, "__dict__", ()):  # with any other model, a subclass may keep its own
            raise AttributeError("only a fleet of TextClassifiers has a tokenizer")
        return vars(self)["tokenizer"]

    @tokenizer.setter
    def tokenizer(self, tokenizer: Any) -> None:
        if (template := self._text_template()) is not None:
            template.tokenizer = tokenizer
        elif hasattr(self, "__dict__"):
            vars(self)["tokenizer"] = tokenizer
        else:
            raise AttributeError("only a fleet of TextClassifiers has a tokenizer")

    def _text_template(self) -> Any:
        template = _core.setting_of(self, "model")
        return template if isinstance(template, _core.TextBase) else None

    def __getitem__(self, key: Any) -> Any:
        """A copy of the key's model."""
        return rebuild(self._export_key(key))

    def __delitem__(self, key: Any) -> None:
        self._remove(key)
