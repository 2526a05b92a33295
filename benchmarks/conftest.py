"""Takes ratios, and prints the figures that are not plain timings after pytest-benchmark's tables."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import pytest

FIGURES: list[str] = []


@pytest.fixture
def figure() -> Callable[[str], None]:
    return FIGURES.append


def seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


@pytest.fixture
def ratio() -> Callable[..., None]:
    """A shared machine's speed drifts, so the two sides of a ratio take turns."""

    def take(name: str, above: Callable[[], object], below: Callable[[], object], rounds: int = 9) -> None:
        pairs = [(seconds(above), seconds(below)) for _ in range(rounds)]
        low, middle, high = statistics.quantiles([a / b for a, b in pairs], method="inclusive")
        a, b = sorted(pairs, key=lambda pair: pair[0] / pair[1])[rounds // 2]
        FIGURES.append(
            f"ratio of times, {name}: {middle:.3g} (quartiles {low:.3g} to {high:.3g}); "
            f"the middle round took {1000 * a:.4g} and {1000 * b:.4g} ms"
        )

    return take


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter: Any) -> None:
    if FIGURES:
        terminalreporter.section("figures")
        for line in FIGURES:
            terminalreporter.write_line(line)
