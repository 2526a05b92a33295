"""The server as a process: stopping, a second one, the token and a disk that takes no more."""

import itertools
import resource
import signal
import subprocess

import pytest
from running_server import Server, command
from served_traffic import answer_of, recovered, traffic

import quantab

EVENT = {"id": "a", "x": {"amount": 2.0}}


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state.qtab"


def limit_files(server, size):
    """Writes past this size fail, as on a full disk, which a test could not make without root."""
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_saves_and_ends_cleanly(state, number):
    with Server(state) as server:
        assert server.call("/events", EVENT)[0] == 200
        server.process.send_signal(number)
        assert (server.process.wait(120), server.process.stderr.read()) == (0, "")
    assert quantab.load(state).stats.events == 1


def test_a_second_server_is_refused_and_the_first_goes_on(state):
    with Server(state) as server:
        second = subprocess.run(command(state), capture_output=True, text=True, timeout=120)
        assert (second.returncode, second.stdout) == (2, "")
        assert "another server" in second.stderr
        assert server.call("/events", EVENT)[0] == 200
    assert recovered(state.parent).stats.events == 1


def test_the_token_comes_from_the_environment(state):
    with Server(state, QUANTAB_TOKEN="0123456789abcdef") as server:
        assert server.call("/events", EVENT)[0] == 401
        assert server.call("/events", EVENT, {"Authorization": "Bearer 0123456789abcdef"})[0] == 200


def test_a_body_past_the_limit_is_refused_and_the_connection_goes_on(state):
    with Server(state) as server:
        assert server.call("/events", {"id": "a", "x": "x" * 3_000_000})[0] == 413
        assert server.call("/stats")[1]["events"] == 0


def test_with_a_full_disk_it_refuses_stays_whole_and_goes_on_once_there_is_room(state):
    plain, requests = quantab.Stream(quantab.EventClassifier(), monitor=True), traffic()

    def send(count):
        statuses = []
        for request in itertools.islice(requests, count):
            status, answer = server.call(*request)
            assert status == 503 or answer == answer_of(plain, *request)
            statuses.append(status)
        return statuses

    with Server(state, "--save-every", "1h") as server:
        limit_files(server, state.with_name("state.qtab.journal-wal").stat().st_size + 200_000)
        statuses = send(200)
        assert (statuses[0], statuses[-1]) == (200, 503)
        stats = server.call("/stats")[1]
        assert (stats["events"], stats["unwritten_requests"]) == (plain.stats.events, statuses.count(503))
        assert quantab.dumps(recovered(state.parent)) == quantab.dumps(plain)

        limit_files(server, resource.RLIM_INFINITY)
        assert set(send(50)) == {200}

        limit_files(server, 100)
        status, errors = server.stop()
        assert (status, "Traceback" in errors) == (2, False)
        assert "refusing requests" in errors
    assert quantab.dumps(recovered(state.parent)) == quantab.dumps(plain)
