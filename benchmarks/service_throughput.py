"""`quantab serve` under wrk, beside the same server with an empty handler. Needs Linux.

The server has one core and wrk another. Every event is new, and is journalled, answered and monitored by a trained
EventClassifier. Each server's rounds alternate with the other's, and the median is shown.
"""

import contextlib
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import quantab
from quantab.cli import serve

ROUNDS, SECONDS = 3, 4
CASES = {  # events in a list (0 for one alone), whether their labels follow, and connections
    "single events, 32 connections": (0, False, 32),
    "single events and labels, 32 connections": (0, True, 32),
    "single events, 1 connection": (0, False, 1),
    "lists of 100 events, 8 connections": (100, False, 8),
    "lists of 100 events and of their labels, 8 connections": (100, True, 8),
}
SCRIPT = Path(__file__).with_name("service_requests.lua")


async def empty(scope: Any, receive: Any, send: Any) -> None:
    while (await receive()).get("more_body"):
        pass
    headers = [(b"content-type", b"application/json"), (b"content-length", b"2")]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": b"{}"})


def trained() -> quantab.Stream:
    """On events like those of the script."""
    stream, draw = quantab.Stream(quantab.EventClassifier(), classes=["ok", "fraud"]), random.Random(0)
    for number in range(20_000):
        x = {"amount": draw.uniform(0, 500), "age": draw.randrange(90), "hour": draw.randrange(24)}
        x |= {"terminal": f"T{draw.randrange(1000)}", "country": f"C{draw.randrange(20)}"}
        stream.classify(number, x)
        stream.label(number, "fraud" if draw.random() < 0.05 else "ok")
    return stream


@contextlib.contextmanager
def running(*arguments: str) -> Iterator[tuple[int, str]]:
    pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0))), sys.executable, *arguments]
    with subprocess.Popen(pinned, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.pid, server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def load(pid: int, url: str, size: int, labelled: bool, connections: int) -> tuple[float, float, float]:
    """Requests a second, requests a second of the server's processor time, and the 99th percentile in ms."""
    wrk = ["wrk", "-t1", f"-c{connections}", f"-d{SECONDS}s", "-s", str(SCRIPT), url, "--"]
    wrk += [str(size), str(int(labelled)), os.urandom(4).hex()]
    before = cpu_seconds(pid)
    report = subprocess.check_output(["taskset", "-c", str(max(os.sched_getaffinity(0))), *wrk], text=True)
    requests, seconds, errors, slow = map(float, re.search(r"^totals (.*)", report, re.MULTILINE)[1].split())
    if errors:
        sys.exit(report)
    return requests / seconds, requests / (cpu_seconds(pid) - before), slow


def main() -> None:
    print("| load | requests/s | empty handler | share | requests/CPU s | empty handler | items/s | p99, ms |")
    print("|---|" + "--:|" * 7)
    with tempfile.TemporaryDirectory() as folder:
        state = Path(folder, "state.qtab")
        quantab.save(trained(), state)
        with running("-m", "quantab", "serve", str(state), "--port", "0") as ours, running(__file__, "empty") as bare:
            for name, case in CASES.items():
                rounds = [(*load(*ours, *case), *load(*bare, *case)) for _ in range(ROUNDS)]
                rate, by_cpu, slow, bare_rate, bare_by_cpu, _ = map(statistics.median, zip(*rounds, strict=True))
                cells = f"{rate:,.0f} | {bare_rate:,.0f} | {rate / bare_rate:.0%} | {by_cpu:,.0f} | {bare_by_cpu:,.0f}"
                print(f"| {name} | {cells} | {rate * max(case[0], 1):,.0f} | {slow:.1f} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["empty"]:
        serve.run(empty, serve.listen("127.0.0.1", 0), "nothing")
    else:
        main()
