"""The work between requests. It has a thread, not a task, since an app that is mounted is not told when to start."""

import threading
import time
from collections.abc import Callable

from quantab.service._store import log


class Upkeep:
    """Does each chore every so many seconds. One that fails is logged, and tried again at its next turn."""

    def __init__(self, chores: dict[Callable[[], None], float]) -> None:
        self._chores, self._stopping = chores, threading.Event()
        self._thread = threading.Thread(target=self._work, name="quantab-service", daemon=True)
        self._thread.start()

    def _work(self) -> None:
        due = {chore: time.monotonic() + every for chore, every in self._chores.items()}
        while not self._stopping.wait(min(due.values()) - time.monotonic()):
            chore = min(due, key=due.__getitem__)
            try:
                chore()
            except OSError as error:
                log.error("%s failed, and will be tried again: %s", chore.__name__, error)
            except Exception:
                log.exception("%s failed, and will be tried again", chore.__name__)
            due[chore] = time.monotonic() + self._chores[chore]

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()
