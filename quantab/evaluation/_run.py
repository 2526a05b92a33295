"""What `quantab run --save` writes. It lives outside the command line so that `quantab.load` can read it anywhere."""

from functools import cached_property
from typing import Any

from quantab._core import Exported, Saved
from quantab.evaluation._replay import Replay
from quantab.snapshot._kinds import kind, rebuild


@kind("Run")
class Run(Saved):
    """The replays of one run by model name, and its `settings` as JSON values."""

    def __init__(self, replays: dict[str, Replay], settings: dict[str, Any]) -> None:
        if not all(isinstance(replay, Replay) for replay in replays.values()) or not isinstance(settings, dict):
            raise TypeError("a run holds replays and a dict of settings")
        self._replays, self._settings = replays, settings

    @cached_property
    def models(self) -> dict[str, Any]:
        """Copies of the trained models by name. They have not learned the labels that were still due."""
        if any(replay.has_keys for replay in self._replays.values()):
            raise ValueError("this run kept a model for each key; only `quantab run --resume` can continue it")
        features = self._settings["columns"]["features"]
        return {name: _named(replay.model, features) for name, replay in self._replays.items()}

    def _parameters(self) -> dict[str, Any]:
        return {"replays": self._replays, "settings": self._settings}

    def _export(self) -> Exported:
        return Exported(type(self), self._parameters(), {})

    def _restore(self, state: dict[str, Any]) -> None:
        pass


def _named(model: Saved, features: list[str] | None) -> Any:
    """A run gives its models bare arrays, but the user may go on with a frame whose columns are in another order."""
    record = model._export()
    if record.state.get("features"):
        record.state["names"] = features
    return rebuild(record)
