"""The terms on which a run's models get their labels, and the replay that keeps them."""

from dataclasses import dataclass, field
from typing import Any

import quantab
from quantab import _core
from quantab.cli.lateness import Lateness
from quantab.evaluation._live_replay import LiveReplay
from quantab.evaluation._replay import Replay
from quantab.evaluation._run import AnyReplay


@dataclass(frozen=True)
class Terms:
    """A `live` run goes through a Stream or Fleet, which is slower, but has ids, a ttl and a default label."""

    lateness: Lateness = field(default_factory=Lateness)
    keyed: bool = False
    self_train: bool = False
    live: bool = False
    ttl: float | None = None
    default_label: str | None = None

    @classmethod
    def of(cls, replay: AnyReplay) -> "Terms":
        shared = Lateness(replay.timetable.timing, replay.timetable.delay), replay.has_keys, replay.self_trains
        if isinstance(replay, Replay):
            return cls(*shared)
        return cls(*shared, True, replay.live.ttl, replay.live._parameters()["default_label"])

    def replay(self, model: Any) -> AnyReplay:
        delay, timing = self.lateness.delay, self.lateness.timing
        if not self.live:
            return Replay(model, delay=delay, timing=timing, keyed=self.keyed, self_train=self.self_train)
        waiting: dict[str, Any] = {
            "capacity": _core.CAPACITY_LIMIT,
            "ttl": self.ttl,
            "default_label": self.default_label,
        }
        if self.keyed:
            return LiveReplay(quantab.Fleet(model, **waiting), delay=delay, timing=timing)
        return LiveReplay(quantab.Stream(model, self_train=self.self_train, **waiting), delay=delay, timing=timing)
