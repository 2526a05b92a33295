"""The work between requests. It has a thread, not a task, since an app that is mounted is not told when to start."""

from quantab.service._store import log
from quantab.snapshot._chores import Chore, Chores


class Upkeep(Chores):
    def __init__(self, pauses: dict[Chore, float]) -> None:
        super().__init__("quantab-service", pauses, _report)


def _report(chore: Chore, error: Exception) -> None:
    if isinstance(error, OSError):
        log.error("%s failed, and will be tried again: %s", chore.__name__, error)
    else:
        log.error("%s failed, and will be tried again", chore.__name__, exc_info=error)
