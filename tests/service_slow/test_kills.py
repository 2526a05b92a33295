"""SIGKILL under load. Snapshots follow each other closely, so that many kills land inside one."""

import http.client
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from running_server import ForkedServer
from served_traffic import answer_of, recovered, traffic

import quantab

SAVING_OFTEN = ("--save-every", "20ms")


def send_until_killed(client, requests, enough, under_way):
    """Give each request that was acknowledged with its answer, and the one that never was."""
    acknowledged = []
    try:
        for request in requests:
            try:
                status, answer = client.call(*request)
            except (ConnectionError, http.client.HTTPException):
                return acknowledged, request
            assert status == 200, answer
            acknowledged.append((request, answer))
            if len(acknowledged) == enough:
                under_way.set()
    finally:
        under_way.set()


def kill_under_load(server, senders, draw):
    under_way = threading.Event()
    with ThreadPoolExecutor(len(senders)) as pool, server:
        loads = [
            pool.submit(send_until_killed, server.connect(), requests, draw.randrange(5, 60), under_way)
            for requests in senders
        ]
        under_way.wait()
        time.sleep(draw.uniform(0, 0.02))
        server.process.kill()
        return [load.result() for load in loads]


def test_after_each_of_100_kills_the_state_is_that_of_a_run_that_was_never_killed(tmp_path):
    flags = ["--classes", "ok,fraud", "--default-label", "ok", "--ttl", "100s", "--capacity", "500", *SAVING_OFTEN]
    never_killed = quantab.Stream(
        quantab.EventClassifier(), classes=["ok", "fraud"], default_label="ok", ttl=100, capacity=500, monitor=True
    )
    requests, draw = traffic(), random.Random(0)
    for _ in range(100):
        ((acknowledged, in_doubt),) = kill_under_load(ForkedServer(tmp_path / "state.qtab", *flags), [requests], draw)
        for request, answer in acknowledged:
            assert answer == answer_of(never_killed, *request)
        found = quantab.dumps(recovered(tmp_path))
        if found != quantab.dumps(never_killed):  # then the last request was taken, whole
            answer_of(never_killed, *in_doubt)
            assert found == quantab.dumps(never_killed)
    assert never_killed.stats.defaulted > 100


def test_kills_among_many_senders_lose_nothing_of_any_key(tmp_path):
    """Senders meet in any order, so each has a key of its own, to compare with a run of that sender alone."""
    senders = {key: traffic(key, key, timed=False) for key in "abcdefgh"}
    alone = {key: quantab.Fleet(quantab.EventClassifier(), classes=["ok", "fraud"]) for key in senders}
    flags = ["--keyed", "--classes", "ok,fraud", *SAVING_OFTEN]
    draw, retries, statuses = random.Random(0), {}, set()

    def summary(fleet, key):
        return quantab.dumps(fleet[key]) if key in fleet else None

    def restart():
        """A retry is safe, whether or not the request was taken."""
        server = ForkedServer(tmp_path / "state.qtab", *flags)
        statuses.update(server.call(*request)[0] for request in retries.values())
        return server

    for _ in range(25):
        loads = kill_under_load(restart(), list(senders.values()), draw)
        found = recovered(tmp_path)
        for key, (acknowledged, in_doubt) in zip(senders, loads, strict=True):
            retries[key] = in_doubt
            for request, answer in acknowledged:
                assert answer == answer_of(alone[key], *request)
            without = summary(alone[key], key)
            answer_of(alone[key], *in_doubt)
            assert summary(found, key) in (without, summary(alone[key], key))
    with restart():
        assert statuses == {200}
    found = recovered(tmp_path)
    assert all(summary(found, key) == summary(alone[key], key) for key in senders)
    for count in ("events", "correct", "wrong"):
        assert getattr(found.stats, count) == sum(getattr(fleet.stats, count) for fleet in alone.values())
