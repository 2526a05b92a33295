"""A Stream or Fleet behind HTTP, as an ASGI app. It needs the serve extra."""

import os
from datetime import timedelta
from typing import Any, Self

from quantab import Fleet, Stream, _core
from quantab.evaluation._run import Run
from quantab.integrations._common import missing_extra
from quantab.snapshot._chores import Chore, Chores

try:
    from quantab.service import _http
    from quantab.service._access import Access
    from quantab.service._bodies import Refusal
    from quantab.service._calls import Kind
    from quantab.service._grouping import Grouping
    from quantab.service._readings import Readings
    from quantab.service._store import Request, Store, log
except ModuleNotFoundError as error:
    raise missing_extra(error, "serve") from None

__all__ = ["Service"]

_POSTS = {"/events": Kind.EVENTS, "/labels": Kind.LABELS}
_TICK_EVERY, _HISTORY_EVERY = 1.0, 5.0  # seconds


class Service:
    """The app that `quantab serve` runs. It is at work from when it is made until `close`.

    It serves what the file `state` holds, or if there is none yet, the Stream or Fleet `new`, which it takes over.
    With a `token`, every request must bring it. It writes a snapshot every `save_every` (seconds or a timedelta).
    """

    _on_loopback = False  # only the command knows where it listens

    def __init__(
        self,
        state: str | os.PathLike[str],
        new: Stream | Fleet | None = None,
        *,
        token: str | None = None,
        save_every: float | timedelta = 60,
    ) -> None:
        if not isinstance(new, Stream | Fleet | None):
            raise TypeError(f"new must be a Stream or a Fleet, got {_core.brief(new)}")
        seconds = _core.as_positive_seconds(save_every, "save_every")
        self._access, self._state, self._new = Access(token, self._on_loopback), os.fspath(state), new
        self._store, self._process = Store(state, self._adopt), os.getpid()
        self._grouping, self._readings = Grouping(self._store), Readings(self._store)
        self._readings.note_history()
        pauses = {self._store.save: seconds, self._store.tick: _TICK_EVERY, self._readings.note_history: _HISTORY_EVERY}
        # On a thread and not in a task, since an app that is mounted is not told when to start.
        self._upkeep: Chores | None = Chores("quantab-service", pauses, _report_failure)

    def _adopt(self, held: Any) -> Any:
        if held is None and self._new is None:
            raise FileNotFoundError(f"there is no {self._state}; to begin one, give a Stream or Fleet as well")
        if isinstance(held, Run):
            return held.live()
        if isinstance(held, _core.Classifier):
            return Stream(held)
        if not isinstance(held, Stream | Fleet | None):
            raise ValueError(f"{self._state} holds a {type(held).__name__}, which cannot be served")
        return self._new if held is None else held

    def close(self) -> None:
        """Save, and let another server have the state. Without it nothing is lost, but the next start replays more."""
        upkeep, self._upkeep = self._upkeep, None
        if upkeep and os.getpid() == self._process:
            upkeep.stop()
            self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __call__(self, scope: _http.Message, receive: _http.Receive, send: _http.Send) -> None:
        if scope["type"] == "http":
            try:
                response = await self._answer(scope, receive)
            except Refusal as refusal:
                response = _http.refused(refusal)
            await _http.respond(send, response)
        elif scope["type"] == "lifespan":
            await receive()
            await send({"type": "lifespan.startup.complete"})
            await receive()
            self.close()
            await send({"type": "lifespan.shutdown.complete"})
        else:
            await send({"type": "websocket.close"})

    async def _answer(self, scope: _http.Message, receive: _http.Receive) -> _http.Response:
        method, route = scope["method"], _http.route_of(scope)
        self._access.check(method, dict(scope["headers"]))
        if os.getpid() != self._process:  # a child has neither the lock nor the thread
            raise Refusal(503, "this Service was made before a fork; make it in the one process that serves")
        if self._upkeep is None:
            raise Refusal(503, "the service has been closed")
        if method == "POST" and (kind := _POSTS.get(route)):
            body = await _http.read_body(receive)
            request = Request(kind, body, self._store.calls.readers[kind].read(body))
            return _http.Response(_http.as_json(await self._grouping.submit(request)))
        if route not in _POSTS and route not in self._readings.routes:
            raise Refusal(404, "there is no such route; there are /events, /labels, /stats, /metrics and /")
        allowed = ("POST",) if route in _POSTS else ("GET", "HEAD")
        if method not in allowed:
            raise Refusal(405, f"{route} takes {allowed[0]}", (b"allow", ", ".join(allowed).encode()))
        return self._readings.routes[route]()


def _report_failure(chore: Chore, error: Exception) -> None:
    if isinstance(error, OSError):
        log.error("%s failed, and will be tried again: %s", chore.__name__, error)
    else:
        log.error("%s failed, and will be tried again", chore.__name__, exc_info=error)
