"""The engine under `evaluate` and `quantab run`: history comes in chunks, and labels still due wait in between."""

from typing import Any

from quantab import _core
from quantab.evaluation._guesses import Guesses, as_coded
from quantab.evaluation._report import Report
from quantab.evaluation._scorecard import Scorecard
from quantab.evaluation._timetable import Delay, Timetable, Timing
from quantab.fleet import Fleet
from quantab.snapshot._kinds import kind
from quantab.stream import Stream


@kind("Replay")
class Replay(_core.ReplayBase):
    """A snapshot keeps no scores, so a loaded replay starts with a fresh `scorecard`. One may be put in its place."""

    def __init__(
        self, model: Any, *, delay: Delay = 1, timing: Timing = "rows", keyed: bool = False, self_train: bool = False
    ) -> None:
        self.timetable = Timetable(delay, timing)
        rows = delay if timing == "rows" else 1
        super().__init__(model, delay=rows, in_order=timing != "label_times", keyed=keyed, self_train=self_train)
        self.scorecard = Scorecard()

    def play(
        self,
        X: Any,
        y: Any,
        *,
        times: Any = None,
        label_times: Any = None,
        keys: Any = None,
        weights: Any = None,
        last: bool = False,
    ) -> Guesses:
        """Classify a chunk. If it is the `last`, the labels still due are then learned."""
        truths = as_coded(y, "y", _core.CLASS_LIMIT, optional=True)
        owners = as_coded([] if keys is None else keys, "keys")
        moments = None
        if self.timetable.timing != "rows":
            moments = self.timetable.read(times, label_times, truths.codes >= 0, self.scorecard.rows)
        weigh = self.scorecard.model is not None
        codes, names, confusion, unscored, majority, last_label, weighed = self._run(
            X,
            truths.codes,
            truths.values,
            owners.codes,
            owners.values,
            None if moments is None else moments.ticks,
            None if moments is None else moments.arrivals,
            None if moments is None else lambda: moments.times.seconds().tolist(),
            weights,
            last,
            weigh,
        )
        self.timetable.keep(moments)
        guesses = Guesses(codes, names, truths.codes, truths.values, unscored, *(weighed if weigh else ()))
        self.scorecard.add(guesses, confusion, {"majority": majority, "last_label": last_label})
        return guesses

    def finish(self) -> None:
        """Learn the labels that are still due."""
        self.play([], [], times=[], label_times=[], last=True)

    def report(self, guesses: Guesses | None = None) -> Report:
        """The scores so far. Without `guesses` it has no predictions or plot."""
        return Report(self.scorecard, guesses)

    def export_as_live(self) -> _core.Exported:
        """A Stream or Fleet that goes on from here. The events whose labels are due are pending under their numbers."""
        capacity = min(_core.CAPACITY_LIMIT, max(2 * self.due, _core.USUAL_CAPACITY))
        parameters = {"model": self.model._export(), "capacity": capacity}
        if self.has_keys:
            return _core.Exported(Fleet, parameters, self._as_live())
        return _core.Exported(Stream, {**parameters, "self_train": self.self_trains}, self._as_live())

    def _parameters(self) -> dict[str, Any]:
        return {**super()._parameters(), "delay": self.timetable.delay, "timing": self.timetable.timing}

    def _export(self) -> _core.Exported:
        exported = super()._export()
        exported.state["latest"] = self.timetable.latest
        return exported

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.timetable.restore(state["latest"])
