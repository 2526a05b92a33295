"""One model, live, with labels that arrive late."""

from dataclasses import dataclass
from typing import Generic, TypeVar, cast

from quantab import _core
from quantab._health import Health, health_from
from quantab.snapshot._kinds import kind

__all__ = ["Stream"]

_Value = TypeVar("_Value")


@dataclass(frozen=True, kw_only=True)
class Stats:
    """The counts of a stream or fleet at one moment. Always, events = pending + correct + wrong + dropped."""

    events: int
    pending: int
    correct: int
    wrong: int
    dropped: int
    duplicates: int
    conflicts: int
    unknown: int
    accuracy: float | None
    recent_accuracy: float | None  # of about the last hundred labels
    defaulted: int = 0  # of correct and wrong, those that had no label but the default
    late: int = 0  # labels that came after their event had been settled
    early: int = 0  # labels that await their event now
    wild_times: int = 0  # times far ahead of the others, which the clock ignored


class Setting(Generic[_Value]):
    """A read-only attribute. Unlike a property, it gives way to a subclass that keeps its own of that name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, live: _core.Upkeep | None, owner: type | None = None) -> _Value:
        return cast(_Value, self if live is None else _core.setting_of(live, self._name))


class HealthReading:
    """`health`, which only a monitored stream or fleet has. Like a Setting, it gives way to a subclass's own."""

    def __get__(self, live: _core.Watching | None, owner: type | None = None) -> Health:
        if live is None:
            return cast(Health, self)
        reading = live._health()
        if reading is None:
            raise AttributeError("health needs a monitor: pass monitor=True, or call set_monitor(True)")
        return health_from(reading)


@kind("Stream")
@_core.quick_calls
class Stream(_core.StreamBase):
    """Classifies events now, and learns from each label whenever it comes.

    The newest `capacity` events are remembered, none older than `ttl` (seconds or a timedelta). With `self_train` it
    learns from its own guesses while labels are out, and undoes the wrong ones. `classes` are the labels allowed. An
    event that reaches `ttl` with no label is of the class `default_label`. Up to `early_labels` labels may await their
    event. `monitor` adds `health`: recent scores, and alarms.

    >>> stream = Stream(AntiBayes())
    >>> stream.classify("order-16", 40.2)
    >>> stream.label("order-16", "slow")
    <Outcome.WRONG: 'wrong'>
    >>> stream.classify("order-17", 41.5)
    'slow'
    """

    __slots__ = ("__weakref__",)  # so that setting `capacity` or `ttl` fails, instead of doing nothing

    capacity = Setting[int]()
    ttl = Setting[float | None]()
    health = HealthReading()

    @property
    def stats(self) -> Stats:
        return Stats(**self._stats())
