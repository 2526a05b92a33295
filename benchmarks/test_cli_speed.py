"""`quantab run` beside the time that Arrow needs just to read the file, and its memory as the file grows.

Both sides are whole processes, imports included. The bare read is Arrow's one call for the format, on all cores.
The two take turns, so that a machine whose speed drifts favours neither.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest

import quantab

ROUNDS = 5
BARE_READS = {
    "csv": "from pyarrow.csv import read_csv as read",
    "csv.gz": "from pyarrow.csv import read_csv as read",
    "jsonl": "from pyarrow.json import read_json as read",
    "parquet": "from pyarrow.parquet import ParquetFile; read = lambda path: ParquetFile(path).read()",
}
# A process's peak memory starts from its parent's, so a small one in between does the measuring.
PEAK_MEMORY = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)

Files = Callable[[int, str], str]


@pytest.fixture(scope="module")
def files(tmp_path_factory: pytest.TempPathFactory) -> Any:
    folder = tmp_path_factory.mktemp("streams")

    def file(rows: int, kind: str) -> str:
        path = folder / f"{rows}.{kind}"
        if not path.exists():
            write(path, rows, kind)
        return str(path)

    yield file
    for path in folder.iterdir():
        path.unlink()


def write(path: Path, rows: int, kind: str) -> None:
    x, y = quantab.synthetic.jump(rows, period=10_000)
    times = pa.array(np.datetime64("2024-01-01T00:00:00") + np.arange(rows))
    table = pa.table({"time": times, "x": x.round(3), "label": pa.array(["fast", "slow"]).take(y)})
    if kind == "parquet":
        pyarrow.parquet.write_table(table, path)
    elif kind == "jsonl":
        pytest.importorskip("polars").from_arrow(table).write_ndjson(path)
    else:
        with pa.output_stream(path) as stream:
            pyarrow.csv.write_csv(table, stream, pyarrow.csv.WriteOptions(quoting_style="none"))


def command(path: str, *flags: str) -> list[str]:
    return [sys.executable, "-m", "quantab", "run", path, "--model", "anti-bayes", "--delay", "100", *flags]


def seconds(arguments: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


@pytest.mark.parametrize("kind", BARE_READS)
def test_run_beside_the_bare_read(benchmark: Any, files: Files, capsys: Any, kind: str) -> None:
    """The bound is for accuracy alone. A run that also scores probabilities and looks for alarms is only timed."""
    path = files(10_000_000, kind)
    bare_reads = []

    def read_bare() -> None:
        # It holds the whole table, and a virtual machine hands out memory that has lain idle slowly.
        # Only a read straight after another shows Arrow at its best.
        for _ in range(3):
            bare_reads.append(seconds([sys.executable, "-c", f"{BARE_READS[kind]}; read({path!r})"]))

    benchmark.group = "quantab run, ten million rows"
    benchmark.pedantic(seconds, (command(path, "--quick"),), setup=read_bare, rounds=ROUNDS)
    run, bare = benchmark.stats.stats.min, min(bare_reads)
    benchmark.extra_info.update(bare_read=bare, ratio=run / bare)
    full = min(seconds(command(path)) for _ in range(ROUNDS))
    with capsys.disabled():
        print(f"\n{kind}: bare read {bare:.2f} s, --quick {run / bare:.2f} times that, in full {full / bare:.2f}")
    assert run <= 2 * bare


@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory in Linux's unit")
@pytest.mark.parametrize(("kind", "outputs"), [*((kind, False) for kind in BARE_READS), ("csv", True)])
def test_memory_is_flat(files: Files, tmp_path: Path, capsys: Any, kind: str, outputs: bool) -> None:
    flags = ["--predictions", os.devnull, "--plot", str(tmp_path / "out.png")] * outputs
    small, large = (
        int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, *command(files(rows, kind), *flags)])) / 1024
        for rows in (1_000_000, 10_000_000)
    )
    with capsys.disabled():
        print(f"\n{kind}{' with outputs' * outputs}: {small:.0f} MB at one million rows, {large:.0f} MB at ten")
    assert large <= 1.25 * small
