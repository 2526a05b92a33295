import threading

import pytest

from quantab.text import _weighting


@pytest.fixture
def hold_refits(monkeypatch):
    """From the call on, a refit sets the first event that it gives, and waits for the second."""

    def hold():
        started, proceed, weigh = threading.Event(), threading.Event(), _weighting.weigh

        def slow(*arguments, **options):
            started.set()
            assert proceed.wait(20)
            return weigh(*arguments, **options)

        monkeypatch.setattr(_weighting, "weigh", slow)
        return started, proceed

    return hold
