"""Work that recurs on a thread of its own."""

import contextlib
import threading
import time
from collections.abc import Callable

Chore = Callable[[], None]


class Chores:
    """Does each chore after a pause of so many seconds. One that fails is reported, and tried again at its turn."""

    def __init__(self, name: str, pauses: dict[Chore, float], report: Callable[[Chore, Exception], None]) -> None:
        self._pauses, self._report, self._stopping = pauses, report, threading.Event()
        self._thread = threading.Thread(target=self._work, name=name, daemon=True)
        self._thread.start()

    def _work(self) -> None:
        due = {chore: time.monotonic() + pause for chore, pause in self._pauses.items()}
        while not self._stopping.wait(min(min(due.values()) - time.monotonic(), threading.TIMEOUT_MAX)):
            chore = min(due, key=due.__getitem__)
            try:
                chore()
            except Exception as error:
                with contextlib.suppress(Exception):  # logging needs memory too
                    self._report(chore, error)
            due[chore] = time.monotonic() + self._pauses[chore]

    def stop(self) -> None:
        """Waits for a chore that is under way."""
        self._stopping.set()
        self._thread.join()
