"""What `quantab run --save` writes. It lives outside the command line so that `quantab.load` can read it anywhere."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from quantab import _core
from quantab._core import Exported, Saved
from quantab.evaluation._live_replay import LiveReplay
from quantab.evaluation._replay import Replay
from quantab.evaluation._respelling import Reader, respelled
from quantab.fleet import Fleet
from quantab.snapshot._kinds import kind, rebuild
from quantab.stream import Stream

AnyReplay = Replay | LiveReplay

_READINGS = ("stats", "capacity", "ttl", "health")  # the live members through which nothing can change


@kind("Run")
class Run(Saved):
    """The replays of one run by model name, and its `settings` as JSON values.

    It also stands in for its best model's Stream or Fleet, whose members it has, and a snapshot keeps what that learns.
    """

    _has_served = False

    def __init__(self, replays: dict[str, AnyReplay], settings: dict[str, Any]) -> None:
        if not all(isinstance(replay, AnyReplay) for replay in replays.values()) or not isinstance(settings, dict):
            raise TypeError("a run holds replays and a dict of settings")
        self._replays, self._settings = replays, settings

    @cached_property
    def models(self) -> dict[str, Any]:
        """Copies of the trained models by name. They have not learned the labels that were still due."""
        if any(replay.has_keys for replay in self._replays.values()):
            raise ValueError("this run kept a model for each key; live() gives them, as a Fleet")
        return {name: rebuild(self._named(replay.model._export())) for name, replay in self._replays.items()}

    def live(
        self,
        name: str | None = None,
        *,
        classes: Iterable[Any] | None = None,
        keys: Reader | None = None,
        ids: Reader | None = None,
    ) -> Any:
        """A new Stream, or Fleet, that goes on from the run with the model `name`: by default the best, else the first.

        Rows whose labels were still due are pending under their ids. Labels, keys and ids are ints or bools where the
        file had only such, and else text. `classes` are matched by spelling; `keys` and `ids` convert text, as `str`.
        """
        name = self._default_name if name is None else name
        if name not in self._replays:
            raise ValueError(f"the run has no model {_core.brief(name)}; it has {_core.brief(list(self._replays))}")
        if self._has_served and name == self._default_name:
            if any(choice is not None for choice in (classes, keys, ids)):
                raise ValueError("this run has been in service, which settled its classes, keys and ids")
            return rebuild(self._serving._export())
        exported = self._replays[name].export_as_live()
        self._named(exported.parameters["model"])
        live = respelled(exported, classes, keys, ids)
        if live.ttl is not None:
            live.advance()  # a run leaves this undone, so that one in parts equals the whole
        elif live.capacity == _core.CAPACITY_LIMIT:  # in service, nothing else would bound its memory
            live.resize(capacity=min(live.capacity, live.stats.events + _core.USUAL_CAPACITY))
        return live

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not (hasattr(Stream, name) or hasattr(Fleet, name)):
            raise AttributeError(f"'Run' object has no attribute {name!r}")
        member = getattr(self._serving, name)
        self._has_served |= name not in _READINGS
        if callable(member):
            vars(self)[name] = member  # later calls cost what the live object's own do
        return member

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        return len(self._serving)

    def __contains__(self, key: object) -> bool:
        return key in self._serving

    def __iter__(self) -> Iterator[Any]:
        keys: Iterator[Any] = iter(self._serving)
        return keys

    def __getitem__(self, key: Any) -> Any:
        return self._serving[key]

    def __delitem__(self, key: Any) -> None:
        del self._serving[key]
        self._has_served = True

    @property
    def _default_name(self) -> Any:
        return self._settings.get("best") or next(iter(self._replays), None)

    @property
    def _serving(self) -> Any:
        # Of two threads that come at once, both get the one that was stored first.
        return vars(self)["_live"] if "_live" in vars(self) else vars(self).setdefault("_live", self.live())

    def _named(self, model: Exported) -> Exported:
        """The user may go on with bare arrays, dicts, or a frame in another order, whichever the run gave the model."""
        if model.state.get("features"):
            model.state["names"] = self._settings.get("columns", {}).get("features") or None
        return model

    def _parameters(self) -> dict[str, Any]:
        return {"replays": self._replays, "settings": self._settings}

    def _export(self) -> Exported:
        return Exported(type(self), self._parameters(), {"live": self._serving} if self._has_served else {})

    def _restore(self, state: dict[str, Any]) -> None:
        if "live" in state:
            if not isinstance(state["live"], Stream | Fleet):
                raise ValueError("bad live object of a run")
            self._live, self._has_served = state["live"], True
