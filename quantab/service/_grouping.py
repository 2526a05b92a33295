"""Group commits. Requests that came in one turn of the event loop share a commit, so none waits for a timer."""

import asyncio
from typing import Any

from quantab.service._store import Request, Store


class Grouping:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: dict[asyncio.AbstractEventLoop, list[tuple[Request, asyncio.Future[Any]]]] = {}

    def submit(self, request: Request) -> asyncio.Future[Any]:
        loop = asyncio.get_running_loop()
        if loop not in self._waiting:
            self._waiting[loop] = []
            loop.call_soon(self._commit, loop)
        future = loop.create_future()
        self._waiting[loop].append((request, future))
        return future

    def _commit(self, loop: asyncio.AbstractEventLoop) -> None:
        requests, futures = zip(*self._waiting.pop(loop), strict=True)
        try:
            answers = self._store.take(requests)
        except Exception as error:
            answers = [error] * len(requests)
        for future, answer in zip(futures, answers, strict=True):
            if future.cancelled():
                continue
            if isinstance(answer, Exception):
                future.set_exception(answer)
            else:
                future.set_result(answer)
